/* The host's own arithmetic, in each of its rounding modes, is the reference. */
#include "support/softfloat.h"
#include "tests/unit.h"

#include <fenv.h>
#include <math.h>

static const int host_rounding[] = {
    [FLOAT_NEAREST] = FE_TONEAREST,
    [FLOAT_UP] = FE_UPWARD,
    [FLOAT_DOWN] = FE_DOWNWARD,
    [FLOAT_TO_ZERO] = FE_TOWARDZERO,
};

static uint64_t next_random(uint64_t *seed)
{
    *seed ^= *seed << 13;
    *seed ^= *seed >> 7;
    return *seed ^= *seed << 17;
}

/* Favours extreme and nearby exponents, and fractions with long runs of equal bits. */
static uint64_t random_float(enum float_format format, uint64_t *seed)
{
    unsigned fraction_bits = float_fraction_bits(format);
    uint64_t bias = (uint64_t)float_bias(format);
    uint64_t r = next_random(seed);
    uint64_t fields[] = {r >> 40 & 1, 2 * bias + (r >> 40 & 1), bias + (r >> 40) % 65 - 4,
                         (r >> 40) % (2 * bias)};
    uint64_t fractions[] = {0, low_mask((r >> 8) % 64), ~low_mask((r >> 8) % 64),
                            next_random(seed)};
    return (r & float_sign_bit(format)) | fields[r & 3] << fraction_bits |
           (fractions[r >> 2 & 3] & low_mask(fraction_bits));
}

static void assert_same(enum float_format format, uint64_t got, uint64_t want)
{
    if (!float_is_nan(format, got) || !float_is_nan(format, want))
        assert_int_equal(got, want);
}

/* Volatile operands and results keep the host's operations between the changes of mode. */
#define CHECK_AGAINST_HOST(format, type, from_bits, to_bits)                                     \
    uint64_t seed = 1;                                                                           \
    for (unsigned i = 0; i < 40000; i++) {                                                       \
        unsigned mode = i % 4;                                                                   \
        uint64_t a = random_float(format, &seed), b = random_float(format, &seed);               \
        uint64_t c = i & 4 ? random_float(format, &seed)                                         \
                           : float_mul(format, a, b, mode) ^ float_sign_bit(format);             \
        volatile type x = from_bits(a), y = from_bits(b), z = from_bits(c);                      \
        volatile int64_t integer = (int64_t)seed >> i % 61;                                      \
        fesetround(host_rounding[mode]);                                                         \
        volatile type sum = x + y, product = x * y, quotient = x / y, converted = (type)integer; \
        volatile type fused = _Generic(x, float: fmaf, double: fma)(x, y, z);                    \
        volatile type root = (type)sqrt(x), integral = (type)nearbyint(x);                       \
        fesetround(FE_TONEAREST);                                                                \
        assert_same(format, float_add(format, a, b, mode), to_bits(sum));                        \
        assert_same(format, float_mul(format, a, b, mode), to_bits(product));                    \
        assert_same(format, float_div(format, a, b, mode), to_bits(quotient));                   \
        assert_same(format, float_fma_scaled(format, a, b, c, 0, mode), to_bits(fused));         \
        assert_same(format, float_sqrt(format, a, mode), to_bits(root));                         \
        assert_same(format, float_round_to_integral(format, a, mode), to_bits(integral));        \
        assert_same(format, float_from_signed(format, integer, mode), to_bits(converted));       \
        if (fabs(integral) < 0x1p63)                                                             \
            assert_int_equal(float_to_signed(format, a, 64, mode), (int64_t)integral);           \
    }

static void f32_agrees_with_the_host(void **state)
{
    (void)state;
    CHECK_AGAINST_HOST(FLOAT_F32, float, f32_from_bits, f32_to_bits)
}

static void f64_agrees_with_the_host(void **state)
{
    (void)state;
    CHECK_AGAINST_HOST(FLOAT_F64, double, f64_from_bits, f64_to_bits)
}

static void the_two_flushes_differ_just_below_the_smallest_normal(void **state)
{
    (void)state;
    const uint64_t smallest_normal = 0x00800000, below_one = 0x3f7fffff;
    assert_int_equal(float_mul(FLOAT_F32, smallest_normal, below_one, FLOAT_FLUSH_RESULT),
                     smallest_normal);
    assert_int_equal(float_mul(FLOAT_F32, smallest_normal, below_one, FLOAT_FLUSH_TINY), 0);
    assert_int_equal(float_mul(FLOAT_F32, 0x00800001, 0x3f7ffffe, FLOAT_FLUSH_TINY),
                     smallest_normal);
    assert_int_equal(float_add(FLOAT_F32, 0x80000001, 0x80000001, FLOAT_FLUSH_INPUTS), 0x80000000);
}

static void narrow_formats_round_and_overflow(void **state)
{
    (void)state;
    assert_int_equal(float_from_double(FLOAT_F16, 65519.99, FLOAT_NEAREST), 0x7bff);
    assert_int_equal(float_from_double(FLOAT_F16, 65520, FLOAT_NEAREST), 0x7c00);
    assert_int_equal(float_from_double(FLOAT_F16, 0x1p-25, FLOAT_NEAREST), 0);
    assert_int_equal(float_from_double(FLOAT_F16, 0x1p-25, FLOAT_NEAREST_AWAY), 1);
    assert_int_equal(float_from_double(FLOAT_BF16, -1.001, FLOAT_DOWN), 0xbf81);
    assert_int_equal(float_from_double(FLOAT_E4M3, 464, FLOAT_NEAREST), 0x7e);
    assert_int_equal(float_from_double(FLOAT_E4M3, 465, FLOAT_NEAREST), 0x7f);
    assert_int_equal(float_from_double(FLOAT_E5M2, -INFINITY, FLOAT_SATURATE), 0xfb);
    assert_int_equal(float_from_double(FLOAT_E2M1, 7, FLOAT_NEAREST), 7);
    assert_true(float_to_double(FLOAT_E3M2, 0x1f) == 28);
    assert_true(float_to_double(FLOAT_E2M3, 0x21) == -0.125);
}

static void integers_saturate(void **state)
{
    (void)state;
    assert_int_equal(float_to_signed(FLOAT_F16, 0xfc00, 8, FLOAT_NEAREST), -128);
    assert_int_equal(float_to_signed(FLOAT_F32, 0x4f000000, 32, FLOAT_TO_ZERO), INT32_MAX);
    assert_int_equal(float_to_unsigned(FLOAT_F32, 0xbf800000, 32, FLOAT_UP), 0);
    assert_int_equal(float_to_unsigned(FLOAT_F32, 0x5f800000, 64, FLOAT_UP), UINT64_MAX);
    assert_int_equal(float_to_unsigned(FLOAT_F32, 0x7fc00000, 64, FLOAT_UP), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(f32_agrees_with_the_host),
        cmocka_unit_test(f64_agrees_with_the_host),
        cmocka_unit_test(the_two_flushes_differ_just_below_the_smallest_normal),
        cmocka_unit_test(narrow_formats_round_and_overflow),
        cmocka_unit_test(integers_saturate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
