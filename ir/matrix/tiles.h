/* Brings tiles into the matrix unit's layout at the least cost. Sums stay in it from one product to
 * the next, also round loops, and factors that ldmatrix gives are loaded straight into it. */
#pragma once

#include "ir/analysis/uniformity.h"
#include "ir/matrix/layout.h"

struct tile_kind {
    struct layout ptx, unit;
    enum ir_type type;
    bool is_sums;
};

/* Sums that exist in the unit's layout, and the PTX values that they stand for. */
struct held_sums {
    struct tile_kind kind;
    struct tile ptx, unit;
    struct ir_block *block;
    struct ir_value *ready; /* the instruction that gives the last of `unit` */
};

struct tiles {
    struct arena *arena;
    struct ir_dominators dom;
    struct ir_loops loops;
    struct ir_uniformity uniformity; /* of the wave */
    uint32_t *order; /* by id, for the instructions that were there at the start: rising from 1 */
    struct map converted; /* from a kind and a tile to the tile in the unit's layout */
    struct map holders;   /* from a PTX value to its struct held_sums */
    VEC(struct held_sums *) held;
};

struct tiles tiles_start(struct arena *arena, struct ir_function *fn,
                         const struct ir_target *target);

void tiles_hold(struct tiles *tiles, struct held_sums sums);

/* The tile in the unit's layout, valid before `user`. Hold all products' sums first. */
struct tile tiles_convert(struct tiles *tiles, const struct tile_kind *kind, struct tile ptx,
                          struct ir_value *user);

/* Gives whatever else uses held sums their values in PTX's layout. */
void tiles_release(struct tiles *tiles);

/* Whether all lanes of a wave run the block together. */
static inline bool tiles_is_full(const struct tiles *tiles, const struct ir_block *block)
{
    return !bitset_has(tiles->uniformity.partial_blocks, block->id);
}

/* Right after the value exists: for a phi, after all phis. */
struct ir_builder tiles_builder_after(struct ir_value *value);

/* False unless the factor comes from ldmatrix. */
bool tiles_load_directly(const struct tiles *tiles, const struct tile_kind *kind,
                         const struct tile *ptx, struct tile *unit);
