#include "tests/ir/values.h"

#include "ir/eval.h"

#include <math.h>

enum { SPECIAL_INTEGERS = 12, SPECIAL_FLOATS = 10 };

/* SplitMix64. */
unsigned random_below(uint64_t *state, unsigned limit)
{
    return (unsigned)((random_bits(state) >> 32) * limit >> 32);
}

static uint64_t special_integer(unsigned bits, unsigned index)
{
    uint64_t sign = UINT64_C(1) << (bits - 1), half = low_mask(bits / 2);
    const uint64_t values[SPECIAL_INTEGERS] = {
        0, 1, UINT64_MAX, 2, sign, sign - 1, 0xff, half, ~half, 0xffffff, bits / 2, bits - 1};
    return values[index] & low_mask(bits);
}

static uint64_t special_float(enum float_format format, unsigned index)
{
    static const double numbers[SPECIAL_FLOATS - 1] = {0,   -0.0,     1,         -1, 2,
                                                       0.5, INFINITY, -INFINITY, NAN};
    return index < COUNT_OF(numbers) ? float_from_double(format, numbers[index], FLOAT_NEAREST) : 1;
}

unsigned special_count(enum ir_type type)
{
    return type == IR_I1 ? 2 : ir_types[type].is_float ? SPECIAL_FLOATS : SPECIAL_INTEGERS;
}

uint64_t special_value(enum ir_type type, unsigned index)
{
    if (ir_types[type].lanes > 1)
        return special_value(ir_types[type].lane, index) * 0x10001;
    return ir_types[type].is_float ? special_float(ir_float_format(type), index)
                                   : special_integer(ir_type_bits(type), index);
}

static uint64_t draw_integer(uint64_t *state, unsigned bits)
{
    uint64_t any = random_bits(state), mask = low_mask(1 + random_below(state, bits));
    switch (random_below(state, 7)) {
    case 0: return any % 66;
    case 1: return 8 * (any % 8);
    case 2: return mask + any % 3;
    case 3: return ~(mask + any % 2 - 1);
    case 4: return mask << 8 * (any % (bits / 8));
    case 5: return any & mask;
    default: return any;
    }
}

static uint64_t draw_magnitude(uint64_t *state, enum float_format format)
{
    static const double limits[] = {255,    256,    65504,  65520,   0x1p23,  0x1p24,   0x1p31,
                                    0x1p32, 0x1p63, 0x1p64, 0x1p-14, 0x1p-24, 0x1p-126, 0x1p-149};
    uint64_t any = random_bits(state), fraction = low_mask(float_fraction_bits(format));
    switch (random_below(state, 8)) {
    case 0: return any & fraction;
    case 1: return fraction + any % 3;
    case 2: return float_largest(format) + any % 3; /* up to a signalling NaN */
    case 3: return float_from_double(format, (double)(any % 24) / 4, FLOAT_NEAREST);
    case 4:
        return float_from_double(format, limits[any / 2 % COUNT_OF(limits)], FLOAT_UP) - any % 2;
    case 5: return float_from_double(format, 1 << any % 4, FLOAT_NEAREST) - (any >> 8 & fraction);
    case 6: return special_float(format, any / 3 % SPECIAL_FLOATS) + any % 3 - 1;
    default: return any;
    }
}

uint64_t draw_value(uint64_t *state, enum ir_type type)
{
    const struct ir_type_info *info = &ir_types[type];
    if (info->lanes > 1) {
        uint64_t low = draw_value(state, info->lane);
        return draw_value(state, info->lane) << 16 | low;
    }
    if (type == IR_I1 || random_below(state, 5) < 2)
        return special_value(type, random_below(state, special_count(type)));
    if (!info->is_float)
        return draw_integer(state, info->bits) & low_mask(info->bits);
    uint64_t sign = (uint64_t)random_below(state, 2) << (info->bits - 1);
    return (draw_magnitude(state, ir_float_format(type)) ^ sign) & low_mask(info->bits);
}
