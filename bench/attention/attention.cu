// nvcc -ptx -arch=compute_80 --use_fast_math
// A warp takes 16 queries. A lane holds parts of rows lane / 4 and lane / 4 + 8, with three neighbours.
#include "../tensor.cuh"
#include "tiling.cuh"

DEVICE unsigned pack(float low, float high) {
  __half2 pair = __floats2half2_rn(low, high);
  return *(unsigned *)&pair;
}

// Turns one row's scores into weights, and brings what was summed so far to the new maximum.
DEVICE void soften(float (&scores)[8][4], float (&sums)[8][4], int e, float &peak, float &total, float scale) {
  float top = peak;
#pragma unroll
  for (int j = 0; j < 8; j++) top = fmaxf(top, fmaxf(scores[j][e], scores[j][e + 1]));
  top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, 1));
  top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, 2));
  float shrink = exp2f((peak - top) * scale), offset = top * scale;
  peak = top;
  total *= shrink;
#pragma unroll
  for (int j = 0; j < 8; j++)
#pragma unroll
    for (int own = e; own < e + 2; own++) {
      total += scores[j][own] = exp2f(scores[j][own] * scale - offset);
      sums[j][own] *= shrink;
    }
}

KERNEL __launch_bounds__(THREADS)
attention(const __half *__restrict__ q, const __half *__restrict__ k, const __half *__restrict__ v,
          float *__restrict__ out, int keys, float scale) {
  __shared__ __align__(16) Tile q_tile, k_tile, v_tile;
  int lane = threadIdx.x % 32, top = threadIdx.x / 32 * 16, row = lane % 16, column = lane / 16 * 8;
  stage(q_tile, q + blockIdx.x * SIDE * SIDE);
  __syncthreads();
  unsigned queries[4][4];
#pragma unroll
  for (int step = 0; step < 4; step++) load_matrices(queries[step], &q_tile[top + row][16 * step + column]);

  float sums[8][4] = {}, peaks[2] = {-INFINITY, -INFINITY}, totals[2] = {};
  for (int first = 0; first < keys; first += SIDE) {
    stage(k_tile, k + first * SIDE);
    stage(v_tile, v + first * SIDE);
    __syncthreads();
    float scores[8][4] = {};
    unsigned b[4];
#pragma unroll
    for (int step = 0; step < 4; step++)
#pragma unroll
      for (int j = 0; j < 8; j += 2) {
        load_matrices(b, &k_tile[8 * j + row][16 * step + column]);
        multiply(scores[j], queries[step], b[0], b[2]);
        multiply(scores[j + 1], queries[step], b[1], b[3]);
      }
#pragma unroll
    for (int half = 0; half < 2; half++) soften(scores, sums, 2 * half, peaks[half], totals[half], scale);
#pragma unroll
    for (int step = 0; step < 4; step++) {
      const float *left = scores[2 * step], *right = scores[2 * step + 1];
      unsigned weights[4] = {pack(left[0], left[1]), pack(left[2], left[3]), pack(right[0], right[1]),
                             pack(right[2], right[3])};
#pragma unroll
      for (int j = 0; j < 8; j += 2) {
        load_transposed(b, &v_tile[16 * step + row][8 * j + column]);
        multiply(sums[j], weights, b[0], b[1]);
        multiply(sums[j + 1], weights, b[2], b[3]);
      }
    }
    __syncthreads();
  }

  out += (blockIdx.x * SIDE + top + lane / 4) * SIDE + lane % 4 * 2;
#pragma unroll
  for (int half = 0; half < 2; half++) {
    float total = totals[half] + __shfl_xor_sync(ALL_LANES, totals[half], 1);
    float share = 1 / (total + __shfl_xor_sync(ALL_LANES, total, 2));
#pragma unroll
    for (int j = 0; j < 8; j++)
      *(float2 *)&out[8 * half * SIDE + 8 * j] = make_float2(sums[j][2 * half] * share, sums[j][2 * half + 1] * share);
  }
}
