/* What must stay in order within a block. */
#pragma once

#include "ir/pass.h"

struct ir_dependence {
    uint32_t earlier; /* a position */
    bool is_operand;
};

struct ir_node {
    struct ir_value *inst;
    uint32_t first, end; /* its dependences */
    uint32_t dependents; /* how many dependences name it */
    uint32_t depth;      /* of the longest chain of operands in the block */
};

/* A node for each instruction after the phis, in their order. */
struct ir_dependences {
    VEC(struct ir_node) nodes;
    VEC(struct ir_dependence) all;
};

/* `positions` has room for each value id. */
struct ir_dependences ir_find_dependences(struct arena *arena, const struct ir_block *block,
                                          uint32_t *positions);
