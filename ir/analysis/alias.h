/* Whether two accesses of one thread touch the same bytes. */
#pragma once

#include "ir/ir.h"

/* Whether both lie a known distance apart, which is then from `a` to `b`. */
bool ir_distance(const struct ir_value *a, const struct ir_value *b, int64_t *distance);

bool ir_may_alias(const struct ir_value *a, const struct ir_value *b);

/* Whether it is a load or store that neither orders nor signals anything. */
bool ir_is_plain_access(const struct ir_value *inst);
