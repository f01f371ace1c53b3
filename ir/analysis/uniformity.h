/* Which values are the same in all the threads of a group that run an instruction together. */
#pragma once

#include "ir/ir.h"
#include "support/bitset.h"

enum ir_group {
    IR_GROUP_WARP,   /* 32 threads */
    IR_GROUP_WAVE64, /* two neighbouring warps */
    IR_GROUP_BLOCK,
};

struct ir_uniformity {
    struct bitset varying_values; /* by id */
    struct bitset partial_blocks; /* by id: some live threads of the group may be elsewhere */
};

/* A plain load from a uniform address counts as uniform: anything else would be a race. */
struct ir_uniformity ir_find_uniformity(struct arena *arena, const struct ir_function *fn,
                                        enum ir_group group);

static inline bool ir_is_uniform(const struct ir_uniformity *uniformity,
                                 const struct ir_value *value)
{
    return !bitset_has(uniformity->varying_values, value->id);
}
