/* Matrix instructions ignore the mask of active lanes, and their layouts put one lane's elements in
 * another. So they, and all work in their layouts, need every lane of the wave. */
#pragma once

#include "ir/analysis/uniformity.h"
#include "ir/pass.h"

/* Of the lanes that must be together: a warp where a wave holds just one, or else two. */
struct ir_uniformity presence_uniformity(struct arena *arena, const struct ir_function *fn,
                                         const struct ir_target *target);

/* By block id: those that a wave runs with all its lanes, or not at all. On wave64 that counts on
 * ir_gather_warps or presence_mirror_warp. */
struct bitset presence_full_blocks(struct arena *arena, const struct ir_function *fn,
                                   const struct ir_target *target,
                                   const struct ir_uniformity *uniformity);

/* fill_waves.c. Whether waves are whole already, or presence_mirror_warp can make them so. */
bool presence_can_fill(const struct ir_function *fn, const struct ir_target *target);

/* In a wave that was launched with one warp, lets the other half do just the same. */
void presence_mirror_warp(struct arena *arena, struct ir_function *fn,
                          const struct ir_target *target);
