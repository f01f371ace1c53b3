#include "ir/analysis/alias.h"

#include "ir/analysis/bits.h"

bool ir_distance(const struct ir_value *a, const struct ir_value *b, int64_t *distance)
{
    *distance = sign_extend((uint64_t)b->attr.imm - (uint64_t)a->attr.imm,
                            ir_type_bits(ir_operand(a, 0)->type));
    return a->attr.space == b->attr.space && a->attr.variable == b->attr.variable &&
           ir_operand(a, 0) == ir_operand(b, 0);
}

/* This tells shared arrays apart, which are plain numbers by now. */
static bool ends_before(const struct ir_value *a, const struct ir_value *b)
{
    uint64_t end_of_a = ir_known_bits(ir_operand(a, 0)).largest + ir_access_size(a);
    uint64_t end_of_b = ir_known_bits(ir_operand(b, 0)).largest + ir_access_size(b);
    return a->attr.imm >= 0 && a->attr.imm + (int64_t)end_of_a <= b->attr.imm &&
           b->attr.imm + (int64_t)end_of_b <= UINT32_MAX;
}

bool ir_may_alias(const struct ir_value *a, const struct ir_value *b)
{
    int64_t distance;
    if ((a->attr.flags | b->attr.flags) & IR_INVARIANT)
        return false;
    if (a->attr.space != b->attr.space)
        return a->attr.space == IR_GENERIC || b->attr.space == IR_GENERIC;
    if (ir_distance(a, b, &distance))
        return distance < (int64_t)ir_access_size(a) && distance > -(int64_t)ir_access_size(b);
    if (a->attr.variable || b->attr.variable)
        return !a->attr.variable || !b->attr.variable || a->attr.variable == b->attr.variable;
    return a->attr.space != IR_SHARED || !(ends_before(a, b) || ends_before(b, a));
}

bool ir_is_plain_access(const struct ir_value *inst)
{
    return (inst->op == IR_LOAD || inst->op == IR_STORE) && inst->attr.order == IR_WEAK &&
           !(inst->attr.flags & IR_VOLATILE);
}
