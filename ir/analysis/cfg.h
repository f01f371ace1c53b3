/* Orders and dominance on the flow graph. A result is valid until an edge changes. */
#pragma once

#include "ir/ir.h"

/* Tables are indexed by block id. */
struct ir_dominators {
    struct ir_block **order; /* the reachable blocks, in reverse postorder */
    uint32_t count;
    uint32_t *position;         /* in `order`; UINT32_MAX for an unreachable block */
    struct ir_block **parent;   /* the immediate dominator; NULL for the entry */
    struct ir_block **preorder; /* `count` blocks: each is followed by all that it dominates */
    uint32_t *enter, *leave;    /* a block dominates preorder[enter..leave) */
    uint32_t *depth;
};

struct ir_dominators ir_find_dominators(struct arena *arena, const struct ir_function *fn);

static inline bool ir_is_reachable(const struct ir_dominators *dom, const struct ir_block *block)
{
    return dom->position[block->id] != UINT32_MAX;
}

/* A block dominates itself. */
static inline bool ir_dominates(const struct ir_dominators *dom, const struct ir_block *above,
                                const struct ir_block *below)
{
    return dom->enter[above->id] <= dom->enter[below->id] &&
           dom->enter[below->id] < dom->leave[above->id];
}

struct ir_block *ir_common_dominator(const struct ir_dominators *dom, struct ir_block *a,
                                     struct ir_block *b);

/* Whether a thread that enters the block ends there, having done nothing. */
static inline bool ir_only_returns(const struct ir_block *block)
{
    return block->first->op == IR_EXIT ||
           (block->first->op == IR_RETURN && ir_is_outermost(block->function));
}

/* By block id, the nearest block that every path from it to the function's end passes: NULL where
 * there is none. Paths that end in a trap or never end do not count. With `ignores_ended`,
 * nor do branches to a block that only returns, as long as there is another way to the end. */
struct ir_block **ir_find_postdominators(struct arena *arena, const struct ir_function *fn,
                                         bool ignores_ended);

/* The block where a use needs its value: for a phi, the predecessor. */
struct ir_block *ir_use_block(const struct ir_use *use);
