/* The nest of loops. */
#pragma once

#include "ir/analysis/cfg.h"

/* A natural loop: its header dominates its blocks. */
struct ir_loop {
    struct ir_block *header;
    struct ir_loop *parent;
    unsigned depth;                /* 1 for an outermost loop */
    VEC(struct ir_block *) blocks; /* in reverse postorder, with those of inner loops */
    bool is_innermost;
};

struct ir_loops {
    VEC(struct ir_loop *) all;  /* inner loops before the loops around them */
    struct ir_loop **innermost; /* by block id; NULL outside any loop */
    bool is_irreducible;        /* the graph also has cycles with several entries */
};

struct ir_loops ir_find_loops(struct arena *arena, const struct ir_function *fn,
                              const struct ir_dominators *dom);

bool ir_loop_contains(const struct ir_loops *loops, const struct ir_loop *loop,
                      const struct ir_block *block);

static inline unsigned ir_loop_depth(const struct ir_loops *loops, const struct ir_block *block)
{
    return loops->innermost[block->id] ? loops->innermost[block->id]->depth : 0;
}
