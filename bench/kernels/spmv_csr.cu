#include "portable.cuh"

// y = A x in double precision for a matrix in compressed rows, one thread to a row.
KERNEL spmv_csr(const int *__restrict__ starts, const int *__restrict__ columns, const double *__restrict__ values,
                const double *__restrict__ x, double *__restrict__ y, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  double sum = 0;
  for (int i = starts[row], end = starts[row + 1]; i < end; i++) sum += values[i] * x[columns[i]];
  y[row] = sum;
}
