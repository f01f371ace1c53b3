/* GEMV and GEMM, for real numbers. Matrices are stored by columns. */
#include "cuda-runtime/cublas/blas.h"

enum { LAST_OPERATION = 2 }; /* 0 is none; the others transpose */

static bool is_valid(int operation, int stored_rows, int lead)
{
    return operation >= 0 && operation <= LAST_OPERATION && lead >= 1 && lead >= stored_rows;
}

static struct matrix matrix_of(const void *elements, int operation, int lead, unsigned size)
{
    int64_t across = (int64_t)lead * size;
    return operation ? (struct matrix){elements, across, size}
                     : (struct matrix){elements, size, across};
}

static struct matrix column_of(struct vector vector)
{
    return (struct matrix){vector.start, vector.stride};
}

static blas_status multiply(struct blas *blas, struct product job, const void *alpha,
                            const void *beta)
{
    BLAS_TRY(blas_read(blas, alpha, job.size, 1, &job.alpha));
    BLAS_TRY(blas_read(blas, beta, job.size, 1, &job.beta));
    job.k = job.alpha ? job.k : 0;
    return blas_launch(blas, KERNEL_MULTIPLY, job.m * job.n, &job);
}

#define PRODUCTS(P, T)                                                                             \
    blas_status cublas##P##gemv_v2(struct blas *blas, int operation, int m, int n, const T *alpha, \
                                   const T *a, int lead, const T *x, int x_step, const T *beta,    \
                                   T *y, int y_step)                                               \
    {                                                                                              \
        if (m < 0 || n < 0 || !x_step || !y_step || !is_valid(operation, m, lead))                 \
            return BLAS_INVALID_VALUE;                                                             \
        int rows = operation ? n : m, depth = operation ? m : n;                                   \
        struct product job = {depth ? rows : 0,                                                    \
                              1,                                                                   \
                              depth,                                                               \
                              matrix_of(a, operation, lead, sizeof(T)),                            \
                              column_of(vector_of(x, depth, x_step, sizeof(T))),                   \
                              column_of(vector_of(y, rows, y_step, sizeof(T))),                    \
                              .size = sizeof(T)};                                                  \
        return multiply(blas, job, alpha, beta);                                                   \
    }                                                                                              \
    blas_status cublas##P##gemm_v2(struct blas *blas, int a_operation, int b_operation, int m,     \
                                   int n, int k, const T *alpha, const T *a, int a_lead,           \
                                   const T *b, int b_lead, const T *beta, T *c, int c_lead)        \
    {                                                                                              \
        if (m < 0 || n < 0 || k < 0 || !is_valid(a_operation, a_operation ? k : m, a_lead) ||      \
            !is_valid(b_operation, b_operation ? n : k, b_lead) || !is_valid(0, m, c_lead))        \
            return BLAS_INVALID_VALUE;                                                             \
        struct product job = {m,                                                                   \
                              n,                                                                   \
                              k,                                                                   \
                              matrix_of(a, a_operation, a_lead, sizeof(T)),                        \
                              matrix_of(b, b_operation, b_lead, sizeof(T)),                        \
                              matrix_of(c, 0, c_lead, sizeof(T)),                                  \
                              .size = sizeof(T)};                                                  \
        return multiply(blas, job, alpha, beta);                                                   \
    }
PRODUCTS(S, float)
PRODUCTS(D, double)
