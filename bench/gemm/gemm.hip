// With the matrix builtins. A wave computes 64 x 32 of C, or 64 x 64 if it has 64 lanes.
#include "../wave.cuh"
#include "tiling.cuh"

enum { ACROSS = LANES / 16 };

KERNEL __launch_bounds__(THREADS) gemm(const __half *a, const __half *b, float *c, int n, int k) {
  __shared__ __align__(16) __half a_tile[SIDE][PITCH], b_tile[SIDE][PITCH];
  int lane = threadIdx.x % LANES, top = threadIdx.x / 128 * 64, left = threadIdx.x % 128 - lane;
  int own_k = lane / 16 * HALVES % 16;
  sum sums[4][ACROSS] = {};
  for (int first_k = 0; first_k < k; first_k += DEPTH) {
    stage(a_tile, a, blockIdx.y * SIDE, first_k, k);
    stage(b_tile, b, blockIdx.x * SIDE, first_k, k);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < DEPTH; step += 16) {
      factor b_parts[ACROSS];
#pragma unroll
      for (int j = 0; j < ACROSS; j++)
        b_parts[j] = *(factor *)&b_tile[left + 16 * j + lane % 16][step + own_k];
#pragma unroll
      for (int i = 0; i < 4; i++) {
        factor a_part = *(factor *)&a_tile[top + 16 * i + lane % 16][step + own_k];
#pragma unroll
        for (int j = 0; j < ACROSS; j++) sums[i][j] = MULTIPLY(a_part, b_parts[j], sums[i][j]);
      }
    }
    __syncthreads();
  }
  c += (blockIdx.y * SIDE + top + lane / 16 * GROUP_STEP) * n + blockIdx.x * SIDE + left + lane % 16;
#pragma unroll
  for (int i = 0; i < 4; i++)
#pragma unroll
    for (int r = 0; r < SUMS; r++)
#pragma unroll
      for (int j = 0; j < ACROSS; j++) c[(16 * i + ROW_STEP * r) * n + 16 * j] = sums[i][j][r];
}
