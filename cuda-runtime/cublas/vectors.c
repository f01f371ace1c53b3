/* BLAS level 1, for real numbers. */
#include "cuda-runtime/cublas/blas.h"

#include <math.h>

struct operands {
    int count;
    const void *x;
    int x_step;
    const void *y;
    int y_step;
    unsigned size;
};

/* ---- Element by element ---- */

/* Without `new_x`, x stays as it is. */
static blas_status mix(struct blas *blas, struct operands o, const double *new_x,
                       const double *new_y)
{
    struct mixing job = {o.count > 0 ? o.count : 0,
                         vector_of(o.x, o.count, o.x_step, o.size),
                         vector_of(o.y, o.count, o.y_step, o.size),
                         {new_x ? new_x[0] : 1, new_x ? new_x[1] : 0},
                         {new_y[0], new_y[1]},
                         o.size,
                         new_x != NULL};
    return blas_launch(blas, KERNEL_MIX, job.count, &job);
}

static blas_status add_multiple(struct blas *blas, struct operands o, const void *factor,
                                double of_y)
{
    double alpha;
    BLAS_TRY(blas_read(blas, factor, o.size, 1, &alpha));
    return mix(blas, o, NULL, (double[]){alpha, of_y});
}

static blas_status rotate(struct blas *blas, struct operands o, const void *cosine,
                          const void *sine)
{
    double c, s;
    BLAS_TRY(blas_read(blas, cosine, o.size, 1, &c));
    BLAS_TRY(blas_read(blas, sine, o.size, 1, &s));
    return mix(blas, o, (double[]){c, s}, (double[]){-s, c});
}

/* The parameters are a flag, then a matrix by columns, of which the flag may fix some. */
static blas_status rotate_modified(struct blas *blas, struct operands o, const void *parameters)
{
    double h[5];
    BLAS_TRY(blas_read(blas, parameters, o.size, 5, h));
    if (h[0] == -2)
        return BLAS_SUCCESS;
    return mix(blas, o, (double[]){h[0] == 0 ? 1 : h[1], h[0] == 1 ? 1 : h[3]},
               (double[]){h[0] == 1 ? -1 : h[2], h[0] == 0 ? 1 : h[4]});
}

/* ---- Reductions ---- */

static blas_status summarise(struct blas *blas, struct operands o, double scale,
                             struct summary *total)
{
    if (!blas)
        return BLAS_NOT_INITIALISED;
    struct summary parts[BLOCK_SIZE];
    struct survey job = {o.count > 0 ? o.count : 0,
                         vector_of(o.x, o.count, o.x_step, o.size),
                         vector_of(o.y, o.count, o.y_step, o.size),
                         scale,
                         blas->summaries,
                         o.size};
    BLAS_TRY(blas_launch(blas, KERNEL_SURVEY, BLOCK_SIZE, &job));
    BLAS_TRY(blas_copy(blas, parts, blas->summaries, sizeof parts));
    *total = parts[0];
    for (const struct summary *part = parts + 1; part < parts + BLOCK_SIZE; part++) {
        total->dot += part->dot;
        total->magnitudes += part->magnitudes;
        if (part->largest > total->largest ||
            (part->largest == total->largest && part->largest_at < total->largest_at))
            total->largest = part->largest, total->largest_at = part->largest_at;
        if (part->least < total->least ||
            (part->least == total->least && part->least_at < total->least_at))
            total->least = part->least, total->least_at = part->least_at;
    }
    return BLAS_SUCCESS;
}

enum reduction { DOT, MAGNITUDES, NORM, LARGEST_AT, LEAST_AT };

static blas_status reduce(struct blas *blas, struct operands o, enum reduction which, void *result)
{
    struct summary total;
    BLAS_TRY(result ? summarise(blas, o, 1, &total) : BLAS_INVALID_VALUE);
    if (which == LARGEST_AT || which == LEAST_AT) {
        int position =
            o.count > 0 ? (int)(which == LARGEST_AT ? total.largest_at : total.least_at) + 1 : 0;
        return blas_copy(blas, result, &position, sizeof position);
    }
    double value = which == DOT ? total.dot : total.magnitudes;
    if (which == NORM) {
        /* The squares would overflow or vanish long before the norm does. */
        int exponent = total.largest > 0 && isfinite(total.largest)
                           ? (int)fmax(ilogb(total.largest), -1000)
                           : 0;
        BLAS_TRY(summarise(blas, o, ldexp(1, -exponent), &total));
        value = ldexp(sqrt(total.dot), exponent);
    }
    return blas_write(blas, result, o.size, 1, &value);
}

/* ---- Making rotations ---- */

static blas_status make_rotation(struct blas *blas, unsigned size, void *const places[4])
{
    double a, b;
    BLAS_TRY(blas_read(blas, places[0], size, 1, &a));
    BLAS_TRY(blas_read(blas, places[1], size, 1, &b));
    double r = copysign(hypot(a, b), fabs(a) > fabs(b) ? a : b), c = r ? a / r : 1,
           s = r ? b / r : 0;
    double results[] = {r, fabs(a) > fabs(b) || !r ? s : c ? 1 / c : 1, c, s};
    for (unsigned i = 0; i < 4; i++)
        BLAS_TRY(blas_write(blas, places[i], size, 1, &results[i]));
    return BLAS_SUCCESS;
}

/* Keeps a weight between 4096^-2 and 4096^2, by moving factors into a row of the matrix. */
static void rescale(double *weight, double h[5], unsigned row, double *x)
{
    while (*weight && isfinite(*weight) && (fabs(*weight) <= 0x1p-24 || fabs(*weight) >= 0x1p24)) {
        double factor = fabs(*weight) < 1 ? 0x1p-12 : 0x1p12;
        *weight /= factor * factor;
        h[0] = -1, h[1 + row] *= factor, h[3 + row] *= factor, *x *= factor;
    }
}

static void find_modified_rotation(double *d1, double *d2, double *x, double y, double h[5])
{
    double p1 = *d1 * *x, p2 = *d2 * y, u = 0;
    bool keeps_order = fabs(p1 * *x) > fabs(p2 * y);
    if (*d1 >= 0 && !p2) {
        h[0] = -2;
        return;
    }
    if (*d1 >= 0 && keeps_order) {
        h[0] = 0, h[1] = h[4] = 1, h[2] = -y / *x, h[3] = p2 / p1;
        u = 1 - h[2] * h[3];
    } else if (*d1 >= 0 && p2 * y >= 0) {
        h[0] = 1, h[1] = p1 / p2, h[2] = -1, h[3] = 1, h[4] = *x / y;
        u = 1 + h[1] * h[4];
    }
    if (u <= 0) {
        h[0] = -1, h[1] = h[2] = h[3] = h[4] = *d1 = *d2 = *x = 0;
        return;
    }
    double first = *d1;
    *d1 = (keeps_order ? first : *d2) / u, *d2 = (keeps_order ? *d2 : first) / u,
    *x = (keeps_order ? *x : y) * u;
    rescale(d1, h, 0, x);
    rescale(d2, h, 1, &(double){0});
}

static blas_status make_modified_rotation(struct blas *blas, unsigned size, void *const places[4],
                                          void *parameters)
{
    double values[4], h[5] = {0};
    for (unsigned i = 0; i < 4; i++)
        BLAS_TRY(blas_read(blas, places[i], size, 1, &values[i]));
    find_modified_rotation(&values[0], &values[1], &values[2], values[3], h);
    for (unsigned i = 0; i < 3; i++)
        BLAS_TRY(blas_write(blas, places[i], size, 1, &values[i]));
    return blas_write(blas, parameters, size, 5, h);
}

/* clang-format off */
#define TWO(type) (struct operands){n, x, x_step, y, y_step, sizeof(type)}
#define ONE(type) (struct operands){x_step > 0 ? n : 0, x, x_step, x, x_step, sizeof(type)}
#define X(type) type *x, int x_step
#define XY(type) X(type), type *y, int y_step
#define FUNCTION(name, call, ...) blas_status cublas##name##_v2(struct blas *blas, __VA_ARGS__) { return call; }
#define LEVEL_1(P, p, T) \
    FUNCTION(P##axpy, add_multiple(blas, TWO(T), alpha, 1), int n, const T *alpha, XY(T)) \
    FUNCTION(P##scal, add_multiple(blas, ONE(T), alpha, 0), int n, const T *alpha, X(T)) \
    FUNCTION(P##copy, mix(blas, TWO(T), NULL, (double[]){1, 0}), int n, XY(T)) \
    FUNCTION(P##swap, mix(blas, TWO(T), (double[]){0, 1}, (double[]){1, 0}), int n, XY(T)) \
    FUNCTION(P##rot, rotate(blas, TWO(T), c, s), int n, XY(T), const T *c, const T *s) \
    FUNCTION(P##rotm, rotate_modified(blas, TWO(T), parameters), int n, XY(T), const T *parameters) \
    FUNCTION(P##rotg, make_rotation(blas, sizeof(T), (void *[]){a, b, c, s}), T *a, T *b, T *c, T *s) \
    FUNCTION(P##rotmg, make_modified_rotation(blas, sizeof(T), (void *[]){d1, d2, x, y}, parameters), T *d1, T *d2, T *x, T *y, T *parameters) \
    FUNCTION(P##dot, reduce(blas, TWO(T), DOT, result), int n, XY(T), T *result) \
    FUNCTION(P##asum, reduce(blas, ONE(T), MAGNITUDES, result), int n, X(T), T *result) \
    FUNCTION(P##nrm2, reduce(blas, ONE(T), NORM, result), int n, X(T), T *result) \
    FUNCTION(I##p##amax, reduce(blas, ONE(T), LARGEST_AT, result), int n, X(T), int *result) \
    FUNCTION(I##p##amin, reduce(blas, ONE(T), LEAST_AT, result), int n, X(T), int *result)
LEVEL_1(S, s, float)
LEVEL_1(D, d, double)
