#include "ir/analysis/float_range.h"

#include "support/softfloat.h"

#include <math.h>

enum { SEARCH_DEPTH = 5 };

static double least(const struct ir_value *value, unsigned depth);

static double least_product(const struct ir_value *inst, unsigned depth)
{
    const struct ir_value *x = ir_operand(inst, 0), *y = ir_operand(inst, 1);
    return x == y || (least(x, depth) >= 0 && least(y, depth) >= 0) ? 0 : -INFINITY;
}

/* Adding what is not negative never gives less, however it is rounded, unless that is flushed. */
static double least_sum(double a, double b)
{
    double larger = fmax(a, b);
    return a < 0 || b < 0 ? -INFINITY : larger < 0x1p-126 ? 0 : larger;
}

static double least(const struct ir_value *value, unsigned depth)
{
    if (value->type != IR_F32 || !depth--)
        return -INFINITY;
    switch (value->op) {
    case IR_CONST: return fmax(float_to_double(FLOAT_F32, ir_const_bits(value)), -INFINITY);
    case IR_UTOF: return 0;
    case IR_FABS: return fmax(least(ir_operand(value, 0), depth), 0);
    case IR_APPROXIMATE: return value->attr.kind == IR_EXP2 ? 0 : -INFINITY;
    case IR_FSCALE: return least(ir_operand(value, 0), depth) >= 0 ? 0 : -INFINITY;
    case IR_FMUL: return least_product(value, depth);
    case IR_FMA: return least_sum(least_product(value, depth), least(ir_operand(value, 2), depth));
    case IR_FADD:
        return least_sum(least(ir_operand(value, 0), depth), least(ir_operand(value, 1), depth));
    case IR_FMAX: /* a NaN gives way to the other operand */
        return ir_is_const(ir_operand(value, 1)) ? least_sum(0, least(ir_operand(value, 1), 1))
                                                 : -INFINITY;
    default: return -INFINITY;
    }
}

double ir_least_float(const struct ir_value *value)
{
    return least(value, SEARCH_DEPTH);
}
