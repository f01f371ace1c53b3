// nvcc -ptx -arch=compute_80 --use_fast_math
// Each mma starts from zero, and is scaled into float sums. A warp computes 32 rows by 64 columns.
#include "../tensor.cuh"
#include "tiling.cuh"

KERNEL __launch_bounds__(THREADS, 1)
quantised(const Run *__restrict__ weights, const Line *__restrict__ inputs, float *__restrict__ out, int rows,
          int columns, int steps) {
  __shared__ Line a_tile[SIDE], b_tile[SIDE];
  int lane = threadIdx.x, top = threadIdx.y / 2 * 32, left = threadIdx.y % 2 * 64;
  float sums[8][2][4] = {};
  for (int step = 0; step < steps; step++) {
    stage_weights(a_tile, weights + (blockIdx.x * SIDE * steps + step) * RUNS, steps * RUNS);
    stage_inputs(b_tile, inputs + step * columns + blockIdx.y * SIDE);
    __syncthreads();
    unsigned a[2][RUNS][4];
    float a_scales[2][RUNS][2];
#pragma unroll
    for (int i = 0; i < 2; i++)
#pragma unroll
      for (int run = 0; run < RUNS; run++) {
        load_matrices(a[i][run], &a_tile[top + 16 * i + lane % 16].words[run][lane / 16 * 4]);
#pragma unroll
        for (int half = 0; half < 2; half++)
          a_scales[i][run][half] = a_tile[top + 16 * i + 8 * half + lane / 4].scales[run];
      }
#pragma unroll
    for (int j = 0; j < 8; j++)
#pragma unroll
      for (int run = 0; run < RUNS; run++) {
        const int *b = &b_tile[left + 8 * j + lane / 4].words[run][lane % 4];
        const Line *own = &b_tile[left + 8 * j + lane % 4 * 2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
          int product[4] = {};
          multiply(product, a[i][run], b[0], b[4]);
#pragma unroll
          for (int e = 0; e < 4; e++) sums[j][i][e] += product[e] * a_scales[i][run][e / 2] * own[e % 2].scales[run];
        }
      }
    __syncthreads();
  }
  out += (blockIdx.y * SIDE + left + lane % 4 * 2) * rows + blockIdx.x * SIDE + top + lane / 4;
#pragma unroll
  for (int j = 0; j < 8; j++)
#pragma unroll
    for (int i = 0; i < 2; i++)
#pragma unroll
      for (int e = 0; e < 4; e++) out[(8 * j + e % 2) * rows + 16 * i + e / 2 * 8] = sums[j][i][e];
}
