/* Which values are the same in all the threads of a group that run an instruction together. */
#pragma once

#include "ir/analysis/loops.h"
#include "support/bitset.h"

struct ir_uniformity_options {
    unsigned group_size; /* 32 for a warp, 64 for two */
    /* Threads that have ended do not count, even if their lanes wait for the wave to end. */
    bool ignores_ended;
    /* The threads may have run an instruction at different times, and seen different memory. */
    bool may_be_scattered;
};

struct ir_uniformity {
    struct bitset varying_values; /* by id */
    struct bitset partial_blocks; /* by id: some threads of the group may be elsewhere */
    unsigned group_size;
};

/* Nothing is assumed of the block's shape beyond .reqntid. A load from a uniform address counts as
 * uniform: one instruction of a wave gives one value. */
struct ir_uniformity ir_find_uniformity(struct arena *arena, const struct ir_function *fn,
                                        struct ir_uniformity_options options);

static inline bool ir_is_uniform(const struct ir_uniformity *uniformity,
                                 const struct ir_value *value)
{
    return !bitset_has(uniformity->varying_values, value->id);
}

static inline bool ir_diverges(const struct ir_uniformity *uniformity, const struct ir_block *block)
{
    return block->last->op == IR_BRANCH && !ir_is_uniform(uniformity, block->last);
}

static inline bool ir_is_partial(const struct ir_uniformity *uniformity,
                                 const struct ir_block *block)
{
    return bitset_has(uniformity->partial_blocks, block->id);
}
