#include "portable.cuh"

// C = A B with 16 x 16 tiles and one result per thread, for any m, n and k.
KERNEL sgemm_tiled(const float *a, const float *b, float *c, int m, int n, int k) {
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int base = 0; base < k; base += 16) {
    left[ty][tx] = row < m && base + tx < k ? a[row * k + base + tx] : 0.0f;
    right[ty][tx] = column < n && base + ty < k ? b[(base + ty) * n + column] : 0.0f;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 16; i++) sum += left[ty][i] * right[i][tx];
    __syncthreads();
  }
  if (row < m && column < n) c[row * n + column] = sum;
}
