#include "ir/formats.h"

#include <math.h>

enum { F32_FRACTION_BITS = 23, F32_BIAS = 127 };

struct ir_value *ir_field(struct ir_builder *b, struct ir_value *word, unsigned first,
                          unsigned count, bool is_signed)
{
    if (is_signed)
        return ir_ashr_imm(b, ir_shl_imm(b, word, 32 - first - count), 32 - count);
    return ir_and_imm(b, ir_lshr_imm(b, word, first), low_mask(count));
}

struct ir_value *ir_is_class(struct ir_builder *b, struct ir_value *x, unsigned classes)
{
    struct ir_value *test = ir_convert(b, IR_FCLASS, x, IR_I1);
    test->attr.imm = classes;
    return test;
}

struct ir_value *ir_round_again(struct ir_builder *b, struct ir_value *neighbour,
                                struct ir_value *is_too_large, struct ir_value *is_too_small,
                                enum ir_rounding rounding)
{
    struct ir_value *bits = ir_as_int(b, neighbour);
    struct ir_value *result = ir_sub(b, bits, ir_resize(b, is_too_large, bits->type));
    struct ir_value *is_inexact = ir_or(b, is_too_large, is_too_small);
    if (rounding == IR_TO_ODD) {
        result = ir_or(b, result, ir_resize(b, is_inexact, bits->type));
    } else if (rounding != IR_TOWARD_ZERO) {
        struct ir_value *goes_away = ir_icmp_imm(b, rounding == IR_DOWN ? IR_SLT : IR_SGE, bits, 0);
        result = ir_add(b, result, ir_resize(b, ir_and(b, is_inexact, goes_away), bits->type));
    }
    return ir_bitcast(b, result, neighbour->type);
}

struct ir_value *ir_widen(struct ir_builder *b, struct ir_value *bits, enum float_format from)
{
    if (from == FLOAT_BF16)
        return ir_bitcast(b, ir_shl_imm(b, ir_resize(b, bits, IR_I32), 16), IR_F32);
    if (from == FLOAT_F16)
        return ir_convert(b, IR_FCONVERT, ir_bitcast(b, bits, IR_F16), IR_F32);

    /* Laid into an f16, the bits are off by a power of two, subnormals included. */
    unsigned sign = float_bits(from) - 1;
    bits = ir_resize(b, bits, IR_I32);
    struct ir_value *magnitude = ir_and_imm(b, bits, low_mask(sign));
    struct ir_value *half = ir_shl_imm(b, magnitude, 10 - float_fraction_bits(from));
    half = ir_or(b, half, ir_and_imm(b, ir_shl_imm(b, bits, 15 - sign), 0x8000));
    struct ir_value *x = ir_widen(b, ir_resize(b, half, IR_I16), FLOAT_F16);
    if (from != FLOAT_E5M2)
        x = ir_binary(b, IR_FMUL, x, ir_float(b, IR_F32, ldexp(1, 15 - float_bias(from))));
    if (from == FLOAT_E4M3)
        x = ir_select(b, ir_icmp_imm(b, IR_EQ, magnitude, 0x7f), ir_const(b, IR_F32, INT32_MAX), x);
    return x;
}

static struct ir_value *to_bfloat(struct ir_builder *b, struct ir_value *x,
                                  enum ir_rounding rounding)
{
    struct ir_value *bits = ir_as_int(b, x), *bias = ir_i32(b, 0);
    if (rounding == IR_NEAREST)
        bias = ir_add_imm(b, ir_field(b, bits, 16, 1, false), 0x7fff);
    else if (rounding != IR_TOWARD_ZERO)
        bias = ir_select(b, ir_icmp_imm(b, rounding == IR_DOWN ? IR_SLT : IR_SGE, bits, 0),
                         ir_i32(b, 0xffff), bias);
    bits = ir_add(b, bits, bias);
    return ir_extract(b, ir_select(b, ir_is_class(b, x, FLOAT_ANY_NAN), ir_i32(b, INT32_MAX), bits),
                      16, IR_I16);
}

struct ir_value *ir_narrow(struct ir_builder *b, struct ir_value *x, enum float_format to,
                           enum ir_rounding rounding)
{
    if (to == FLOAT_BF16)
        return to_bfloat(b, x, rounding);
    struct ir_value *nearest = ir_convert(b, IR_FCONVERT, x, to == FLOAT_F16 ? IR_F16 : IR_F32);
    if (rounding == IR_NEAREST)
        return nearest;
    struct ir_value *got = ir_unary(b, IR_FABS, ir_convert(b, IR_FCONVERT, nearest, x->type));
    struct ir_value *exact = ir_unary(b, IR_FABS, x),
                    *is_too_large = ir_fcmp(b, IR_FOGT, got, exact);
    return ir_round_again(b, nearest, is_too_large, ir_fcmp(b, IR_FOLT, got, exact), rounding);
}

struct ir_value *ir_narrow_to_byte(struct ir_builder *b, struct ir_value *x, enum float_format to)
{
    unsigned dropped = F32_FRACTION_BITS - float_fraction_bits(to), sign = float_bits(to) - 1;
    int least_exponent = 1 - float_bias(to);
    struct ir_value *bits = ir_as_int(b, x);
    struct ir_value *magnitude =
        ir_umin_imm(b, ir_and_imm(b, bits, INT32_MAX),
                    float_convert(FLOAT_F32, to, float_largest(to), FLOAT_NEAREST));

    /* Adding a number whose last place is the format's lets the hardware round a subnormal. */
    struct ir_value *offset = ir_float(b, IR_F32, ldexp(1, least_exponent + (int)dropped));
    struct ir_value *subnormal =
        ir_as_int(b, ir_binary(b, IR_FADD, ir_bitcast(b, magnitude, IR_F32), offset));
    subnormal = ir_sub_imm(b, subnormal, ir_const_bits(offset));

    uint32_t rebias = (uint32_t)(float_bias(to) - F32_BIAS) << F32_FRACTION_BITS;
    struct ir_value *normal = ir_add(b, magnitude, ir_field(b, magnitude, dropped, 1, false));
    normal = ir_lshr_imm(b, ir_add_imm(b, normal, rebias + low_mask(dropped - 1)), dropped);

    struct ir_value *is_subnormal = ir_icmp_imm(
        b, IR_ULT, magnitude, (uint32_t)(least_exponent + F32_BIAS) << F32_FRACTION_BITS);
    struct ir_value *result = ir_select(b, is_subnormal, subnormal, normal);
    result = ir_or(b, result, ir_shl_imm(b, ir_lshr_imm(b, bits, 31), sign));
    return ir_select(b, ir_is_class(b, x, FLOAT_ANY_NAN), ir_i32(b, (uint32_t)low_mask(sign)),
                     result);
}
