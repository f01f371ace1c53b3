#include "portable.cuh"

// C = alpha A B + beta C. A block owns 128 x 128 results, a thread 8 x 8 of them in registers;
// the next slice of A and B is fetched while the current one is multiplied.
KERNEL __launch_bounds__(256) sgemm_blocked(const float *__restrict__ a, const float *__restrict__ b,
                                            float *__restrict__ c, int n, int k, float alpha, float beta) {
  __shared__ __align__(16) float left[8][128], right[8][128];
  int t = threadIdx.x, row = t / 16 * 8, column = t % 16 * 8;
  a += (blockIdx.y * 128 + t / 2) * k + t % 2 * 4;
  b += t / 32 * n + blockIdx.x * 128 + t % 32 * 4;
  float sum[8][8] = {};
  float4 next_a = *(const float4 *)a, next_b = *(const float4 *)b;
  for (int base = 8; base <= k; base += 8) {
    left[t % 2 * 4 + 0][t / 2] = next_a.x;
    left[t % 2 * 4 + 1][t / 2] = next_a.y;
    left[t % 2 * 4 + 2][t / 2] = next_a.z;
    left[t % 2 * 4 + 3][t / 2] = next_a.w;
    *(float4 *)&right[t / 32][t % 32 * 4] = next_b;
    __syncthreads();
    if (base < k) {
      next_a = *(const float4 *)(a + base);
      next_b = *(const float4 *)(b + base * n);
    }
#pragma unroll
    for (int step = 0; step < 8; step++) {
      float x[8], y[8];
#pragma unroll
      for (int i = 0; i < 8; i++) {
        x[i] = left[step][row + i];
        y[i] = right[step][column + i];
      }
#pragma unroll
      for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j++) sum[i][j] += x[i] * y[j];
    }
    __syncthreads();
  }
  c += (blockIdx.y * 128 + row) * n + blockIdx.x * 128 + column;
#pragma unroll
  for (int i = 0; i < 8; i++)
#pragma unroll
    for (int j = 0; j < 8; j += 4) {
      float4 *target = (float4 *)(c + i * n + j), old = *target;
      *target = make_float4(alpha * sum[i][j] + beta * old.x, alpha * sum[i][j + 1] + beta * old.y,
                            alpha * sum[i][j + 2] + beta * old.z, alpha * sum[i][j + 3] + beta * old.w);
    }
}
