/* A list scheduler for one block at a time. LLVM's own is left out, so this order stands until
 * the registers are assigned. */
#pragma once

#include "ir/regalloc/pressure.h"

struct ir_ordering {
    const struct ir_target *target;
    struct ir_live_set live;
    uint32_t *positions;
};

struct ir_ordering ir_ordering_new(struct arena *arena, const struct ir_function *fn,
                                   const struct ir_target *target,
                                   const struct ir_pressure *pressure);

struct ir_order_goal {
    unsigned limit;       /* from so many live vector registers on, only they count */
    unsigned tolerated;   /* an order that needs more is dropped */
    bool hides_latency;   /* below the limit; otherwise the order stays there */
    unsigned brief_depth; /* at the limit, chains shorter than this are finished first */
};

/* Returns whether the block has a new order. Its peak is then ordering->live.peak. */
bool ir_order_block(struct ir_ordering *ordering, struct ir_block *block,
                    struct ir_order_goal goal);
