/* Which values are live where. A phi's operand is live out of its predecessor, and its result is
 * not live into its own block. */
#pragma once

#include "ir/pass.h"

/* Both are indexed by block id. */
struct ir_liveness {
    ir_value_list *live_in, *live_out;
};

struct ir_liveness ir_find_liveness(struct arena *arena, const struct ir_function *fn);

static inline bool ir_needs_register(const struct ir_value *value)
{
    return value->op != IR_CONST && value->op != IR_UNDEF;
}
