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

/* What goes on where every choice exceeds the limit. */
enum ir_preference {
    IR_AS_GIVEN,
    IR_SHORT_CHAINS,
    IR_SUMS_ABREAST, /* each sum takes a step in turn, so that terms which they share die early */
};

struct ir_order_goal {
    unsigned limit;     /* from so many live vector registers on, only they count */
    unsigned tolerated; /* an order that needs more is dropped */
    bool hides_latency; /* below the limit; otherwise the order stays there */
    enum ir_preference preference;
};

/* Returns whether the block has a new order. Its peak is then ordering->live.peak. */
bool ir_order_block(struct ir_ordering *ordering, struct ir_block *block,
                    struct ir_order_goal goal);
