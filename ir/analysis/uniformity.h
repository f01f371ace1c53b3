/* Which values are the same in all the threads of a group that run an instruction together. */
#pragma once

#include "ir/analysis/loops.h"
#include "support/bitset.h"

struct ir_uniformity_options {
    unsigned group_size; /* 32 for a warp, 64 for two */
    /* Takes a block's rows for whole groups, so that %tid.x / group_size is uniform. */
    bool assumes_whole_rows;
    /* Threads that have ended do not count, even if their lanes wait for the wave to end. */
    bool ignores_ended;
};

struct ir_uniformity {
    struct bitset varying_values; /* by id */
    struct bitset partial_blocks; /* by id: some threads of the group may be elsewhere */
};

/* A load from a uniform address counts as uniform: one instruction of a wave gives one value. */
struct ir_uniformity ir_find_uniformity(struct arena *arena, const struct ir_function *fn,
                                        struct ir_uniformity_options options);

static inline bool ir_is_uniform(const struct ir_uniformity *uniformity,
                                 const struct ir_value *value)
{
    return !bitset_has(uniformity->varying_values, value->id);
}

static inline bool ir_diverges(const struct ir_uniformity *uniformity, const struct ir_block *block)
{
    return block->last->op == IR_BRANCH && !ir_is_uniform(uniformity, ir_operand(block->last, 0));
}
