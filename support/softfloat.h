/* Exact floating-point arithmetic on bit patterns, in any rounding mode.
 *
 * Operands and results are held in the low bits of a uint64_t; higher bits of an operand are
 * ignored, and those of a result are zero. A NaN result is the first NaN operand made quiet, or
 * else float_nan(). The functions keep no state. They expect the host's floating-point environment
 * to be the default one, because the common cases run on the host's own instructions. */
#pragma once

#include "support/bits.h"

enum float_format {
    FLOAT_F16,
    FLOAT_BF16,
    FLOAT_F32,
    FLOAT_F64,
    FLOAT_E5M2, /* this and the following are the OCP formats */
    FLOAT_E4M3, /* no infinity: overflow gives its one NaN, 0x7f or 0xff */
    FLOAT_E3M2, /* these three have no infinity and no NaN: both give the largest value */
    FLOAT_E2M3,
    FLOAT_E2M1,
};

/* A `mode` argument is one rounding direction or-ed with any flags. */
enum float_mode {
    /* The first four are numbered as in an AMD GPU's MODE register. */
    FLOAT_NEAREST = 0, /* ties to even */
    FLOAT_UP = 1,
    FLOAT_DOWN = 2,
    FLOAT_TO_ZERO = 3,
    FLOAT_NEAREST_AWAY = 4, /* ties away from zero */
    FLOAT_ROUNDING_MASK = 7,

    /* Flushing keeps the sign. */
    FLOAT_FLUSH_INPUTS = 1 << 3, /* subnormal operands count as zero */
    FLOAT_FLUSH_RESULT = 1 << 4, /* round as IEEE 754 does, then flush a subnormal */
    FLOAT_FLUSH_TINY = 1 << 5,   /* round as if the exponent were unbounded, then flush */
    FLOAT_SATURATE = 1 << 6,     /* the largest finite value in place of infinity */
};

/* One bit each, as in llvm.is.fpclass and v_cmp_class. */
enum float_class {
    FLOAT_SIGNALLING_NAN = 1 << 0,
    FLOAT_QUIET_NAN = 1 << 1,
    FLOAT_NEGATIVE_INFINITY = 1 << 2,
    FLOAT_NEGATIVE_NORMAL = 1 << 3,
    FLOAT_NEGATIVE_SUBNORMAL = 1 << 4,
    FLOAT_NEGATIVE_ZERO = 1 << 5,
    FLOAT_POSITIVE_ZERO = 1 << 6,
    FLOAT_POSITIVE_SUBNORMAL = 1 << 7,
    FLOAT_POSITIVE_NORMAL = 1 << 8,
    FLOAT_POSITIVE_INFINITY = 1 << 9,

    FLOAT_ANY_NAN = FLOAT_SIGNALLING_NAN | FLOAT_QUIET_NAN,
    FLOAT_ANY_INFINITY = FLOAT_NEGATIVE_INFINITY | FLOAT_POSITIVE_INFINITY,
    FLOAT_ANY_NORMAL = FLOAT_NEGATIVE_NORMAL | FLOAT_POSITIVE_NORMAL,
    FLOAT_ANY_SUBNORMAL = FLOAT_NEGATIVE_SUBNORMAL | FLOAT_POSITIVE_SUBNORMAL,
    FLOAT_ANY_ZERO = FLOAT_NEGATIVE_ZERO | FLOAT_POSITIVE_ZERO,
    FLOAT_ANY_FINITE = FLOAT_ANY_NORMAL | FLOAT_ANY_SUBNORMAL | FLOAT_ANY_ZERO,
};

/* One bit each, so that a comparison is the set of orders for which it holds. */
enum float_order {
    FLOAT_EQUAL = 1 << 0,
    FLOAT_GREATER = 1 << 1,
    FLOAT_LESS = 1 << 2,
    FLOAT_UNORDERED = 1 << 3,
};

/* ---- Formats ---- */

unsigned float_bits(enum float_format format);
unsigned float_fraction_bits(enum float_format format);
int float_bias(enum float_format format);
uint64_t float_sign_bit(enum float_format format);
uint64_t float_largest(enum float_format format);  /* finite */
uint64_t float_infinity(enum float_format format); /* what overflow gives */
uint64_t float_nan(enum float_format format);      /* positive and quiet, with no payload */

/* ---- Tests ---- */

enum float_class float_classify(enum float_format format, uint64_t a);
bool float_is_nan(enum float_format format, uint64_t a);
enum float_order float_compare(enum float_format format, uint64_t a, uint64_t b);

/* ---- Arithmetic, correctly rounded ---- */

uint64_t float_add(enum float_format format, uint64_t a, uint64_t b, unsigned mode);
uint64_t float_sub(enum float_format format, uint64_t a, uint64_t b, unsigned mode);
uint64_t float_mul(enum float_format format, uint64_t a, uint64_t b, unsigned mode);
uint64_t float_fma(enum float_format format, uint64_t a, uint64_t b, uint64_t c, unsigned mode);
uint64_t float_div(enum float_format format, uint64_t a, uint64_t b, unsigned mode);
uint64_t float_sqrt(enum float_format format, uint64_t a, unsigned mode);
uint64_t float_round_to_integral(enum float_format format, uint64_t a, unsigned mode);

/* a * 2^exponent, and (a * b + c) * 2^exponent, each rounded once. */
uint64_t float_scale(enum float_format format, uint64_t a, int32_t exponent, unsigned mode);
uint64_t float_fma_scaled(enum float_format format, uint64_t a, uint64_t b, uint64_t c,
                          int32_t exponent, unsigned mode);

/* Zero of the same sign in place of a subnormal. */
uint64_t float_flush(enum float_format format, uint64_t a);

/* IEEE 754's minimumNumber and maximumNumber: any one NaN is ignored, and -0 is below +0. */
uint64_t float_min(enum float_format format, uint64_t a, uint64_t b);
uint64_t float_max(enum float_format format, uint64_t a, uint64_t b);

/* ---- Conversions ---- */

uint64_t float_convert(enum float_format to, enum float_format from, uint64_t a, unsigned mode);
uint64_t float_from_signed(enum float_format to, int64_t value, unsigned mode);
uint64_t float_from_unsigned(enum float_format to, uint64_t value, unsigned mode);

/* The result is clamped to the range of a `bits`-bit integer. NaN gives 0. */
int64_t float_to_signed(enum float_format from, uint64_t a, unsigned bits, unsigned mode);
uint64_t float_to_unsigned(enum float_format from, uint64_t a, unsigned bits, unsigned mode);

double float_to_double(enum float_format from, uint64_t a); /* exact */
uint64_t float_from_double(enum float_format to, double value, unsigned mode);

/* ---- The host's types as bit patterns ---- */

static inline float f32_from_bits(uint64_t bits)
{
    union {
        uint32_t bits;
        float value;
    } both = {.bits = (uint32_t)bits};
    return both.value;
}

static inline uint32_t f32_to_bits(float value)
{
    union {
        float value;
        uint32_t bits;
    } both = {.value = value};
    return both.bits;
}

static inline double f64_from_bits(uint64_t bits)
{
    union {
        uint64_t bits;
        double value;
    } both = {.bits = bits};
    return both.value;
}

static inline uint64_t f64_to_bits(double value)
{
    union {
        double value;
        uint64_t bits;
    } both = {.value = value};
    return both.bits;
}
