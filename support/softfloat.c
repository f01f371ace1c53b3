/* Each operation unpacks its operands, computes the result exactly or with a sticky last bit, and
 * leaves all rounding, flushing and overflow to pack(). */
#include "support/softfloat.h"

#include <float.h>
#include <math.h>

typedef unsigned __int128 uint128;

struct layout {
    uint8_t bits, fraction_bits;
    int16_t bias;
    uint64_t largest, infinity, nan;
};

static const struct layout layouts[] = {
    [FLOAT_F16] = {16, 10, 15, 0x7bff, 0x7c00, 0x7e00},
    [FLOAT_BF16] = {16, 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
    [FLOAT_F32] = {32, 23, 127, 0x7f7fffff, 0x7f800000, 0x7fc00000},
    [FLOAT_F64] = {64, 52, 1023, 0x7fefffffffffffff, 0x7ff0000000000000, 0x7ff8000000000000},
    [FLOAT_E5M2] = {8, 2, 15, 0x7b, 0x7c, 0x7e},
    [FLOAT_E4M3] = {8, 3, 7, 0x7e, 0x7f, 0x7f},
    [FLOAT_E3M2] = {6, 2, 3, 0x1f, 0x1f, 0x1f},
    [FLOAT_E2M3] = {6, 3, 1, 0x1f, 0x1f, 0x1f},
    [FLOAT_E2M1] = {4, 1, 1, 0x7, 0x7, 0x7},
};

unsigned float_bits(enum float_format format)
{
    return layouts[format].bits;
}

unsigned float_fraction_bits(enum float_format format)
{
    return layouts[format].fraction_bits;
}

int float_bias(enum float_format format)
{
    return layouts[format].bias;
}

uint64_t float_sign_bit(enum float_format format)
{
    return UINT64_C(1) << (layouts[format].bits - 1);
}

uint64_t float_largest(enum float_format format)
{
    return layouts[format].largest;
}

uint64_t float_infinity(enum float_format format)
{
    return layouts[format].infinity;
}

uint64_t float_nan(enum float_format format)
{
    return layouts[format].nan;
}

static inline uint64_t magnitude_of(enum float_format format, uint64_t a)
{
    return a & (float_sign_bit(format) - 1);
}

static inline uint64_t smallest_normal(enum float_format format)
{
    return UINT64_C(1) << layouts[format].fraction_bits;
}

static inline uint64_t with_sign(enum float_format format, bool negative, uint64_t magnitude)
{
    return magnitude | (negative ? float_sign_bit(format) : 0);
}

/* `a` without the bits above its format. */
static inline uint64_t trimmed(enum float_format format, uint64_t a)
{
    return a & low_mask(layouts[format].bits);
}

/* ---- Tests ---- */

bool float_is_nan(enum float_format format, uint64_t a)
{
    uint64_t magnitude = magnitude_of(format, a);
    return magnitude > layouts[format].infinity || (format == FLOAT_E4M3 && magnitude == 0x7f);
}

enum float_class float_classify(enum float_format format, uint64_t a)
{
    uint64_t magnitude = magnitude_of(format, a);
    bool negative = a & float_sign_bit(format);
    if (float_is_nan(format, a))
        return magnitude >= float_nan(format) ? FLOAT_QUIET_NAN : FLOAT_SIGNALLING_NAN;
    if (magnitude > float_largest(format))
        return negative ? FLOAT_NEGATIVE_INFINITY : FLOAT_POSITIVE_INFINITY;
    if (magnitude >= smallest_normal(format))
        return negative ? FLOAT_NEGATIVE_NORMAL : FLOAT_POSITIVE_NORMAL;
    if (magnitude)
        return negative ? FLOAT_NEGATIVE_SUBNORMAL : FLOAT_POSITIVE_SUBNORMAL;
    return negative ? FLOAT_NEGATIVE_ZERO : FLOAT_POSITIVE_ZERO;
}

/* Orders numbers as integers do, with -0 just below +0. */
static int64_t rank(enum float_format format, uint64_t a)
{
    int64_t magnitude = (int64_t)magnitude_of(format, a);
    return a & float_sign_bit(format) ? -magnitude - 1 : magnitude;
}

enum float_order float_compare(enum float_format format, uint64_t a, uint64_t b)
{
    if (float_is_nan(format, a) || float_is_nan(format, b))
        return FLOAT_UNORDERED;
    if (!trimmed(format, a ^ b) || !magnitude_of(format, a | b))
        return FLOAT_EQUAL;
    return rank(format, a) < rank(format, b) ? FLOAT_LESS : FLOAT_GREATER;
}

uint64_t float_flush(enum float_format format, uint64_t a)
{
    if (magnitude_of(format, a) < smallest_normal(format))
        return a & float_sign_bit(format);
    return trimmed(format, a);
}

/* The result of an operation that is invalid or has a NaN operand. */
static uint64_t nan_result(enum float_format format, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t source = float_is_nan(format, a)   ? a
                      : float_is_nan(format, b) ? b
                      : float_is_nan(format, c) ? c
                                                : 0;
    return trimmed(format, source) | float_nan(format);
}

static uint64_t choose_number(enum float_format format, uint64_t a, uint64_t b, bool prefer_a)
{
    if (float_is_nan(format, a))
        return float_is_nan(format, b) ? nan_result(format, a, b, 0) : trimmed(format, b);
    return trimmed(format, prefer_a || float_is_nan(format, b) ? a : b);
}

uint64_t float_min(enum float_format format, uint64_t a, uint64_t b)
{
    return choose_number(format, a, b, rank(format, a) < rank(format, b));
}

uint64_t float_max(enum float_format format, uint64_t a, uint64_t b)
{
    return choose_number(format, a, b, rank(format, a) > rank(format, b));
}

/* ---- Unpacking and rounding ---- */

enum kind { ZERO, FINITE, INFINITE, NOT_A_NUMBER };

/* A FINITE number is significand * 2^(exponent - 63), and the significand's top bit is set. */
struct number {
    enum kind kind;
    bool negative;
    int exponent;
    uint64_t significand;
};

static inline struct number unpack(enum float_format format, uint64_t a, unsigned mode)
{
    const struct layout *layout = &layouts[format];
    uint64_t magnitude = magnitude_of(format, a);
    struct number n = {.negative = a & float_sign_bit(format)};
    int field = (int)(magnitude >> layout->fraction_bits);
    if (magnitude > layout->largest) {
        n.kind = float_is_nan(format, a) ? NOT_A_NUMBER : INFINITE;
    } else if (field) {
        n.kind = FINITE;
        n.exponent = field - layout->bias;
        n.significand = magnitude << (63 - layout->fraction_bits) | UINT64_C(1) << 63;
    } else if (magnitude && !(mode & FLOAT_FLUSH_INPUTS)) {
        int zeros = __builtin_clzll(magnitude);
        n.kind = FINITE;
        n.exponent = 64 - zeros - layout->bias - layout->fraction_bits;
        n.significand = magnitude << zeros;
    }
    return n;
}

/* The number value * 2^scale, where value is not 0. Bits that do not fit make the last one 1. */
static inline struct number normalize(bool negative, uint128 value, int scale)
{
    uint64_t high = (uint64_t)(value >> 64);
    int zeros = high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)value);
    value <<= zeros;
    return (struct number){FINITE, negative, scale + 127 - zeros,
                           (uint64_t)(value >> 64) | ((uint64_t)value != 0)};
}

/* The significand without its lowest `dropped` bits (at least one), rounded. */
static inline uint64_t round_off(struct number n, int dropped, unsigned mode)
{
    const uint64_t half = UINT64_C(1) << 63;
    uint64_t kept = dropped < 64 ? n.significand >> dropped : 0;
    uint64_t rest = dropped <= 64 ? n.significand << (64 - dropped) : 1;
    switch (mode & FLOAT_ROUNDING_MASK) {
    case FLOAT_NEAREST: return kept + (rest > half || (rest == half && (kept & 1)));
    case FLOAT_NEAREST_AWAY: return kept + (rest >= half);
    case FLOAT_UP: return kept + (rest && !n.negative);
    case FLOAT_DOWN: return kept + (rest && n.negative);
    default: return kept;
    }
}

static uint64_t pack_infinity(enum float_format format, bool negative, unsigned mode)
{
    return with_sign(format, negative,
                     mode & FLOAT_SATURATE ? float_largest(format) : float_infinity(format));
}

static uint64_t pack_overflow(enum float_format format, bool negative, unsigned mode)
{
    unsigned rounding = mode & FLOAT_ROUNDING_MASK;
    bool inward = rounding == FLOAT_TO_ZERO || rounding == (negative ? FLOAT_UP : FLOAT_DOWN);
    return pack_infinity(format, negative, inward ? FLOAT_SATURATE : mode);
}

/* The magnitude of a number below the smallest normal; `field` is its biased exponent. */
static uint64_t round_tiny(enum float_format format, struct number n, int field, unsigned mode)
{
    int dropped = 63 - layouts[format].fraction_bits;
    uint64_t normal = smallest_normal(format);
    if (mode & FLOAT_FLUSH_TINY)
        return field == 0 && round_off(n, dropped, mode) == 2 * normal ? normal : 0;
    uint64_t magnitude = round_off(n, dropped + 1 - field, mode);
    return mode & FLOAT_FLUSH_RESULT && magnitude < normal ? 0 : magnitude;
}

/* Rounds anything but a NaN. */
static inline uint64_t pack(enum float_format format, struct number n, unsigned mode)
{
    const struct layout *layout = &layouts[format];
    if (n.kind == ZERO)
        return with_sign(format, n.negative, 0);
    if (n.kind == INFINITE)
        return pack_infinity(format, n.negative, mode);

    int field = n.exponent + layout->bias;
    if (field < 1)
        return with_sign(format, n.negative, round_tiny(format, n, field, mode));
    if (field > 2 * layout->bias + 1)
        return pack_overflow(format, n.negative, mode);

    /* The leading bit, and a carry out of the rounding, add to the exponent field. */
    uint64_t magnitude = ((uint64_t)(field - 1) << layout->fraction_bits) +
                         round_off(n, 63 - layout->fraction_bits, mode);
    if (magnitude > layout->largest)
        return pack_overflow(format, n.negative, mode);
    return with_sign(format, n.negative, magnitude);
}

/* ---- The host's arithmetic ---- */

static inline bool host_rounds(unsigned mode)
{
    return FLT_EVAL_METHOD == 0 && !(mode & (FLOAT_ROUNDING_MASK | FLOAT_SATURATE));
}

static inline float host_f32(uint64_t a, unsigned mode)
{
    return f32_from_bits(mode & FLOAT_FLUSH_INPUTS ? float_flush(FLOAT_F32, a) : a);
}

static inline double host_f64(uint64_t a, unsigned mode)
{
    return f64_from_bits(mode & FLOAT_FLUSH_INPUTS ? float_flush(FLOAT_F64, a) : a);
}

/* Whether the host's result stands: it is no NaN, and flushing could not have changed it. */
static inline bool host_result_stands(enum float_format format, uint64_t result, unsigned mode)
{
    uint64_t magnitude = magnitude_of(format, result);
    if (magnitude > float_infinity(format))
        return false;
    return !(mode & (FLOAT_FLUSH_RESULT | FLOAT_FLUSH_TINY)) || !magnitude ||
           magnitude > smallest_normal(format);
}

/* Returns from the caller with the result of f32_expression or f64_expression where that is right.
 * Both may use `format` and `mode`. */
#define TRY_HOST(f32_expression, f64_expression)               \
    do {                                                       \
        if (format == FLOAT_F32 && host_rounds(mode)) {        \
            uint64_t result = f32_to_bits(f32_expression);     \
            if (host_result_stands(FLOAT_F32, result, mode))   \
                return result;                                 \
        } else if (format == FLOAT_F64 && host_rounds(mode)) { \
            uint64_t result = f64_to_bits(f64_expression);     \
            if (host_result_stands(FLOAT_F64, result, mode))   \
                return result;                                 \
        }                                                      \
    } while (0)

/* ---- Arithmetic ---- */

/* A term of a sum: value * 2^scale, with bit 125 or 126 of the value set and its low bits clear. */
struct term {
    bool negative;
    int scale;
    uint128 value;
};

static inline struct term term_of(struct number n)
{
    return (struct term){n.negative, n.exponent - 125, (uint128)n.significand << 62};
}

static inline struct term product_of(struct number a, struct number b)
{
    return (struct term){a.negative != b.negative, a.exponent + b.exponent - 125,
                         (uint128)a.significand * b.significand >> 1};
}

/* The sum of two terms that cancel. */
static struct number exact_zero(unsigned mode)
{
    return (struct number){ZERO, (mode & FLOAT_ROUNDING_MASK) == FLOAT_DOWN};
}

static inline struct number add_terms(struct term a, struct term b, unsigned mode)
{
    struct term high = a.scale >= b.scale ? a : b;
    struct term low = a.scale >= b.scale ? b : a;
    int distance = high.scale - low.scale;
    uint128 aligned = distance < 128 ? low.value >> distance : 0;
    aligned |= distance >= 128 || aligned << distance != low.value;

    if (high.negative == low.negative)
        return normalize(high.negative, high.value + aligned, high.scale);
    if (high.value > aligned)
        return normalize(high.negative, high.value - aligned, high.scale);
    if (high.value < aligned)
        return normalize(low.negative, aligned - high.value, high.scale);
    return exact_zero(mode);
}

static inline struct number add_numbers(struct number a, struct number b, unsigned mode)
{
    if (a.kind == FINITE && b.kind == FINITE)
        return add_terms(term_of(a), term_of(b), mode);
    if (a.kind != b.kind)
        return a.kind > b.kind ? a : b;
    if (a.negative == b.negative)
        return a;
    return a.kind == ZERO ? exact_zero(mode) : (struct number){NOT_A_NUMBER};
}

static inline struct number multiply_numbers(struct number a, struct number b)
{
    if (a.kind == FINITE && b.kind == FINITE) {
        struct term product = product_of(a, b);
        return normalize(product.negative, product.value, product.scale);
    }
    struct number n = {a.kind > b.kind ? a.kind : b.kind, a.negative != b.negative};
    if (a.kind == ZERO || b.kind == ZERO)
        n.kind = n.kind >= INFINITE ? NOT_A_NUMBER : ZERO;
    return n;
}

uint64_t float_add(enum float_format format, uint64_t a, uint64_t b, unsigned mode)
{
    TRY_HOST(host_f32(a, mode) + host_f32(b, mode), host_f64(a, mode) + host_f64(b, mode));
    struct number sum = add_numbers(unpack(format, a, mode), unpack(format, b, mode), mode);
    return sum.kind == NOT_A_NUMBER ? nan_result(format, a, b, 0) : pack(format, sum, mode);
}

uint64_t float_sub(enum float_format format, uint64_t a, uint64_t b, unsigned mode)
{
    return float_add(format, a, float_is_nan(format, b) ? b : b ^ float_sign_bit(format), mode);
}

uint64_t float_mul(enum float_format format, uint64_t a, uint64_t b, unsigned mode)
{
    TRY_HOST(host_f32(a, mode) * host_f32(b, mode), host_f64(a, mode) * host_f64(b, mode));
    struct number product = multiply_numbers(unpack(format, a, mode), unpack(format, b, mode));
    return product.kind == NOT_A_NUMBER ? nan_result(format, a, b, 0) : pack(format, product, mode);
}

/* Far enough to overflow or vanish from any start, and far from the limits of an int. */
static int limited_exponent(int32_t exponent)
{
    const int limit = 1 << 14;
    return exponent < -limit ? -limit : exponent > limit ? limit : exponent;
}

uint64_t float_fma_scaled(enum float_format format, uint64_t a, uint64_t b, uint64_t c,
                          int32_t exponent, unsigned mode)
{
    struct number x = unpack(format, a, mode);
    struct number y = unpack(format, b, mode);
    struct number z = unpack(format, c, mode);
    struct number sum = x.kind == FINITE && y.kind == FINITE && z.kind == FINITE
                            ? add_terms(product_of(x, y), term_of(z), mode)
                            : add_numbers(multiply_numbers(x, y), z, mode);
    if (sum.kind == NOT_A_NUMBER)
        return nan_result(format, a, b, c);
    sum.exponent += limited_exponent(exponent);
    return pack(format, sum, mode);
}

uint64_t float_fma(enum float_format format, uint64_t a, uint64_t b, uint64_t c, unsigned mode)
{
    TRY_HOST(fmaf(host_f32(a, mode), host_f32(b, mode), host_f32(c, mode)),
             fma(host_f64(a, mode), host_f64(b, mode), host_f64(c, mode)));
    return float_fma_scaled(format, a, b, c, 0, mode);
}

uint64_t float_scale(enum float_format format, uint64_t a, int32_t exponent, unsigned mode)
{
    struct number n = unpack(format, a, mode);
    n.exponent += limited_exponent(exponent);
    return n.kind == NOT_A_NUMBER ? nan_result(format, a, 0, 0) : pack(format, n, mode);
}

uint64_t float_div(enum float_format format, uint64_t a, uint64_t b, unsigned mode)
{
    TRY_HOST(host_f32(a, mode) / host_f32(b, mode), host_f64(a, mode) / host_f64(b, mode));
    struct number x = unpack(format, a, mode);
    struct number y = unpack(format, b, mode);
    bool negative = x.negative != y.negative;
    if (x.kind == FINITE && y.kind == FINITE) {
        uint128 dividend = (uint128)x.significand << 63;
        uint128 quotient = dividend / y.significand;
        quotient |= quotient * y.significand != dividend;
        return pack(format, normalize(negative, quotient, x.exponent - y.exponent - 63), mode);
    }
    if (x.kind == y.kind || x.kind == NOT_A_NUMBER || y.kind == NOT_A_NUMBER)
        return nan_result(format, a, b, 0);
    return pack(format, (struct number){x.kind > y.kind ? INFINITE : ZERO, negative}, mode);
}

/* The square root of a value near 2^120, rounded down. */
static uint64_t integer_sqrt(uint128 value)
{
    uint64_t root = (uint64_t)sqrt((double)value);
    root = (root + (uint64_t)(value / root)) / 2; /* Newton's step never ends below the root */
    while ((uint128)root * root > value)
        root--;
    return root;
}

uint64_t float_sqrt(enum float_format format, uint64_t a, unsigned mode)
{
    TRY_HOST(sqrtf(host_f32(a, mode)), sqrt(host_f64(a, mode)));
    struct number n = unpack(format, a, mode);
    if (n.kind == NOT_A_NUMBER || (n.negative && n.kind != ZERO))
        return nan_result(format, a, 0, 0);
    if (n.kind == FINITE) {
        int shift = 57 + (n.exponent & 1); /* leaves an even scale */
        uint128 square = (uint128)n.significand << shift;
        uint64_t root = integer_sqrt(square);
        root |= (uint128)root * root != square;
        n = normalize(false, root, (n.exponent - 63 - shift) / 2);
    }
    return pack(format, n, mode);
}

static struct number number_of_integer(bool negative, uint64_t magnitude)
{
    return magnitude ? normalize(negative, magnitude, 0) : (struct number){ZERO, negative};
}

uint64_t float_round_to_integral(enum float_format format, uint64_t a, unsigned mode)
{
    struct number n = unpack(format, a, mode);
    if (n.kind == NOT_A_NUMBER)
        return nan_result(format, a, 0, 0);
    if (n.kind == FINITE && n.exponent < 63)
        n = number_of_integer(n.negative, round_off(n, 63 - n.exponent, mode));
    return pack(format, n, mode);
}

/* ---- Conversions ---- */

uint64_t float_convert(enum float_format to, enum float_format from, uint64_t a, unsigned mode)
{
    struct number n = unpack(from, a, mode);
    if (n.kind != NOT_A_NUMBER)
        return pack(to, n, mode);
    uint64_t payload = a << (64 - float_fraction_bits(from)) >> (64 - float_fraction_bits(to));
    return with_sign(to, n.negative, float_nan(to) | payload);
}

uint64_t float_from_signed(enum float_format to, int64_t value, unsigned mode)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    return pack(to, number_of_integer(value < 0, magnitude), mode);
}

uint64_t float_from_unsigned(enum float_format to, uint64_t value, unsigned mode)
{
    return pack(to, number_of_integer(false, value), mode);
}

/* The magnitude of the integer that `n` rounds to, or `limit` if that is smaller. */
static uint64_t integer_magnitude(struct number n, uint64_t limit, unsigned mode)
{
    if (n.kind == ZERO || n.kind == NOT_A_NUMBER)
        return 0;
    if (n.kind == INFINITE || n.exponent > 63)
        return limit;
    return min_u64(n.exponent == 63 ? n.significand : round_off(n, 63 - n.exponent, mode), limit);
}

int64_t float_to_signed(enum float_format from, uint64_t a, unsigned bits, unsigned mode)
{
    struct number n = unpack(from, a, mode);
    uint64_t magnitude = integer_magnitude(n, low_mask(bits - 1) + n.negative, mode);
    return (int64_t)(n.negative ? -magnitude : magnitude);
}

uint64_t float_to_unsigned(enum float_format from, uint64_t a, unsigned bits, unsigned mode)
{
    struct number n = unpack(from, a, mode);
    return integer_magnitude(n, n.negative ? 0 : low_mask(bits), mode);
}

double float_to_double(enum float_format from, uint64_t a)
{
    if (from == FLOAT_F32)
        return f32_from_bits(a);
    return f64_from_bits(from == FLOAT_F64 ? a : float_convert(FLOAT_F64, from, a, FLOAT_NEAREST));
}

uint64_t float_from_double(enum float_format to, double value, unsigned mode)
{
    return float_convert(to, FLOAT_F64, f64_to_bits(value), mode);
}
