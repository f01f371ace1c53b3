/* The rules of ir_simplify. Each keeps the value exactly, and makes progress: it removes work, or
 * moves a constant outwards. */
#pragma once

#include "ir/analysis/bits.h"
#include "ir/pass.h"

ir_rule ir_fold, ir_simplify_arithmetic, ir_simplify_cast, ir_simplify_condition, ir_simplify_float;

static inline struct ir_value *ir_left(const struct ir_value *inst)
{
    return ir_operand(inst, 0);
}

static inline struct ir_value *ir_right(const struct ir_value *inst)
{
    return ir_operand(inst, 1);
}

/* Whether the value is `op` with a constant on the right. */
static inline bool ir_matches(const struct ir_value *value, enum ir_op op, uint64_t *constant)
{
    if (value->op != op || !ir_is_const(ir_right(value)))
        return false;
    *constant = ir_const_bits(ir_right(value));
    return true;
}

static inline bool ir_is_not(const struct ir_value *value)
{
    return value->op == IR_XOR && ir_is_const_of(ir_right(value), -1);
}

/* The comparison that holds exactly where this one does not. */
enum ir_kind ir_opposite(enum ir_kind condition);
