/* Rules for floating point. Every one keeps all bits, a NaN's payload aside. */
#include "ir/opt/rules.h"

struct ir_value *ir_simplify_float(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *x = ir_left(inst);
    switch (inst->op) {
    case IR_FNEG: return x->op == IR_FNEG ? ir_left(x) : NULL;
    case IR_FABS:
        return x->op == IR_FNEG || x->op == IR_FABS ? ir_unary(b, IR_FABS, ir_left(x)) : NULL;
    case IR_FFLUSH:
        return x->op == IR_FFLUSH || (x->attr.flags & IR_FTZ && x->op != IR_FCONVERT) ? x : NULL;
    case IR_FCONVERT:
        if (x->op == IR_FCONVERT && ir_left(x)->type == inst->type &&
            ir_type_bits(x->type) > ir_type_bits(inst->type) && !x->attr.flags && !inst->attr.flags)
            return ir_left(x);
        return NULL;
    case IR_STOF: return ir_is_nonnegative(x) ? ir_convert(b, IR_UTOF, x, inst->type) : NULL;
    default: return NULL;
    }
}
