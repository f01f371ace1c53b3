/* Rules for floating point. Every one keeps all bits, a NaN's payload aside. */
#include "ir/analysis/float_range.h"
#include "ir/opt/rules.h"
#include "support/softfloat.h"

static bool changes_nothing(struct ir_builder *b, const struct ir_value *inst)
{
    if (!ir_is_const(ir_right(inst)) || inst->attr.flags & IR_FTZ ||
        inst->attr.rounding != IR_NEAREST)
        return false;
    if (inst->op == IR_FSCALE || inst->op == IR_FSUB)
        return !ir_const_bits(ir_right(inst));
    return ir_right(inst) == ir_float(b, inst->type, inst->op == IR_FMUL ? 1 : -0.0);
}

static bool is_never_below(const struct ir_value *inst)
{
    const struct ir_value *bound = ir_right(inst);
    return inst->attr.kind == IR_FOLT && ir_is_const(bound) && bound->type == IR_F32 &&
           !(inst->attr.flags & IR_FTZ) &&
           ir_least_float(ir_left(inst)) >= float_to_double(FLOAT_F32, ir_const_bits(bound));
}

static bool flushes(const struct ir_value *inst)
{
    return inst->attr.flags & IR_FTZ && inst->op != IR_FCONVERT;
}

static bool is_flushed(const struct ir_value *value)
{
    return value->op == IR_FFLUSH || flushes(value);
}

static bool is_flushed_by_users(const struct ir_value *value, bool may_change_sign)
{
    IR_EACH_USE (use, value) {
        const struct ir_value *user = use->user;
        bool changes_sign = may_change_sign && (user->op == IR_FNEG || user->op == IR_FABS);
        if (!(changes_sign ? is_flushed_by_users(user, false) : flushes(user)))
            return false;
    }
    return true;
}

struct ir_value *ir_simplify_float(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *x = ir_left(inst);
    switch (inst->op) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
    case IR_FSCALE: return changes_nothing(b, inst) ? x : NULL;
    case IR_FCMP: return is_never_below(inst) ? ir_bool(b, false) : NULL;
    case IR_FNEG: return x->op == IR_FNEG ? ir_left(x) : NULL;
    case IR_FABS:
        return x->op == IR_FNEG || x->op == IR_FABS ? ir_unary(b, IR_FABS, ir_left(x)) : NULL;
    case IR_FFLUSH: return is_flushed(x) || is_flushed_by_users(inst, true) ? x : NULL;
    case IR_FCONVERT:
        if (x->op == IR_FCONVERT && ir_left(x)->type == inst->type &&
            ir_type_bits(x->type) > ir_type_bits(inst->type) && !x->attr.flags && !inst->attr.flags)
            return ir_left(x);
        return NULL;
    case IR_STOF: return ir_is_nonnegative(x) ? ir_convert(b, IR_UTOF, x, inst->type) : NULL;
    default: return NULL;
    }
}
