// With ldmatrix and mma. A warp computes 64 x 32 of C.
#include "../tensor.cuh"
#include "tiling.cuh"

KERNEL __launch_bounds__(THREADS) gemm(const __half *a, const __half *b, float *c, int n, int k) {
  __shared__ __align__(16) __half a_tile[SIDE][PITCH], b_tile[SIDE][PITCH];
  int lane = threadIdx.x % 32, top = threadIdx.x / 128 * 64, left = threadIdx.x / 32 % 4 * 32;
  float sums[4][4][4] = {};
  for (int first_k = 0; first_k < k; first_k += DEPTH) {
    stage(a_tile, a, blockIdx.y * SIDE, first_k, k);
    stage(b_tile, b, blockIdx.x * SIDE, first_k, k);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < DEPTH; step += 16) {
      unsigned a_part[4], b_parts[2][4];
#pragma unroll
      for (int j = 0; j < 2; j++)
        load_matrices(b_parts[j], &b_tile[left + 16 * j + lane % 16][step + lane / 16 * 8]);
#pragma unroll
      for (int i = 0; i < 4; i++) {
        load_matrices(a_part, &a_tile[top + 16 * i + lane % 16][step + lane / 16 * 8]);
#pragma unroll
        for (int j = 0; j < 4; j++)
          multiply(sums[i][j], a_part, b_parts[j / 2][j % 2], b_parts[j / 2][j % 2 + 2]);
      }
    }
    __syncthreads();
  }
  c += (blockIdx.y * SIDE + top + lane / 4) * n + blockIdx.x * SIDE + left + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 8; i++)
#pragma unroll
    for (int j = 0; j < 4; j++)
      *(float2 *)&c[8 * i * n + 8 * j] = make_float2(sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
}
