/* What the BLAS functions share. They take untyped pointers and an element's size, 4 or 8. */
#pragma once

#include "cuda-runtime/api.h"

typedef enum {
    BLAS_SUCCESS = 0,
    BLAS_NOT_INITIALISED = 1,
    BLAS_ALLOCATION_FAILED = 3,
    BLAS_INVALID_VALUE = 7,
    BLAS_MAPPING_ERROR = 11,
    BLAS_EXECUTION_FAILED = 13,
    BLAS_NOT_SUPPORTED = 15,
} blas_status;

#define BLAS_TRY(call)                 \
    do {                               \
        blas_status failure_ = (call); \
        if (failure_)                  \
            return failure_;           \
    } while (0)

enum blas_kernel { KERNEL_MIX, KERNEL_MULTIPLY, KERNEL_SURVEY, KERNEL_COUNT };
enum { BLOCK_SIZE = 256 };

struct blas {
    struct stream *stream;
    int scalars_on_device, math_mode;
    struct module *module;
    struct member *kernels[KERNEL_COUNT];
    struct summary *summaries; /* on the device, one for each thread of a block */
};

/* The kernels' parameters, as kernels.ptx reads them. */
struct vector {
    const char *start;
    int64_t stride;
};

struct mixing {
    uint64_t count;
    struct vector x, y;
    double new_x[2], new_y[2];
    uint32_t size, writes_x;
};

struct matrix {
    const char *start;
    int64_t row_stride, column_stride;
};

struct product {
    uint64_t m, n, k;
    struct matrix a, b, c;
    double alpha, beta;
    uint32_t size;
};

struct survey {
    uint64_t count;
    struct vector x, y;
    double scale;
    struct summary *summaries;
    uint32_t size;
};

struct summary {
    double dot, magnitudes, largest, least;
    uint64_t largest_at, least_at;
};

/* With a negative increment, the vector starts at its far end. */
static inline struct vector vector_of(const void *elements, int count, int increment, unsigned size)
{
    int64_t stride = (int64_t)increment * size;
    return (struct vector){(const char *)elements - (stride < 0 ? (count - 1) * stride : 0),
                           stride};
}

blas_status blas_launch(struct blas *blas, enum blas_kernel kernel, uint64_t threads, void *job);

/* Scalars lie where the pointer mode says. */
blas_status blas_read(struct blas *blas, const void *from, unsigned size, unsigned count,
                      double *values);
blas_status blas_write(struct blas *blas, void *to, unsigned size, unsigned count,
                       const double *values);

/* In the handle's stream, and waits. */
blas_status blas_copy(struct blas *blas, void *to, const void *from, size_t size);
