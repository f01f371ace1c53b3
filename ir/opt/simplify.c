/* Algebraic simplification: sends each instruction to the rules for its family. */
#include "ir/opt/rules.h"

static struct ir_value *simplify(struct ir_builder *b, struct ir_value *inst)
{
    if (!ir_is(inst, OP_EVALUATES))
        return NULL;
    if (!inst->uses) {
        ir_remove(inst);
        return inst;
    }
    struct ir_value *folded = ir_fold(b, inst), *first = ir_left(inst);
    if (folded)
        return folded;
    if (ir_is(inst, OP_COMMUTES) && ir_is_const(first) && !ir_is_const(ir_right(inst))) {
        ir_set_operand(inst, 0, ir_right(inst));
        ir_set_operand(inst, 1, first);
        return inst;
    }
    switch (inst->op) {
    case IR_ZEXT:
    case IR_SEXT:
    case IR_TRUNC:
    case IR_BITCAST:
    case IR_PACK: return ir_simplify_cast(b, inst);
    case IR_ICMP:
    case IR_SELECT: return ir_simplify_condition(b, inst);
    default:
        if (ir_types[inst->type].is_float || ir_types[first->type].is_float)
            return ir_simplify_float(b, inst);
        return inst->operand_count > 1 && inst->type != IR_I16X2 ? ir_simplify_arithmetic(b, inst)
                                                                 : NULL;
    }
}

bool ir_simplify(struct ir_function *fn, struct ir_pass_context *context)
{
    (void)context;
    return ir_rewrite_each(fn, simplify);
}
