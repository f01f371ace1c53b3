// With the matrix builtins. A wave takes 16 queries, or 32 if it has 64 lanes. Both products are transposed, so
// that a lane keeps to one query and its weights are already a B factor. V is transposed while it is staged.
#include "../wave.cuh"
#include "tiling.cuh"

enum { GROUPS = LANES / 32 };
typedef _Float16 half4 __attribute__((ext_vector_type(4)));
typedef _Float16 half8 __attribute__((ext_vector_type(8)));

DEVICE void stage_transposed(Tile tile, const __half *rows) {
  unsigned row = threadIdx.x / 8 * 4, column = threadIdx.x % 8 * 8;
  const half8 *in = (const half8 *)&rows[row * SIDE + column];
  half8 a = in[0], b = in[SIDE / 8], c = in[2 * SIDE / 8], d = in[3 * SIDE / 8];
#pragma unroll
  for (int i = 0; i < 8; i++) *(half4 *)&tile[column + i][row] = half4{a[i], b[i], c[i], d[i]};
}

template <class Combine> DEVICE float over_query(float value, Combine combine) {
  value = combine(value, from_lane_xor_16(value));
  return LANES == 64 ? combine(value, from_lane(value, threadIdx.x ^ 32)) : value;
}

DEVICE factor as_factor(sum weights) {
#ifdef __GFX11__
  // The lower 16 lanes have the even keys and the upper the odd, and each needs them all.
  uint4 own = (uint4) __builtin_convertvector(weights, half8);
  unsigned order = threadIdx.x & 16 ? 0x01000504 : 0x05040100;
  unsigned __attribute__((ext_vector_type(8))) all;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    unsigned other = from_lane_xor_16((unsigned)own[i]);
    all[2 * i] = __builtin_amdgcn_perm(other, own[i], order);
    all[2 * i + 1] = __builtin_amdgcn_perm(other, own[i], order + 0x02020202);
  }
  return (factor)all;
#else
  return __builtin_convertvector(weights, factor);
#endif
}

// Turns a query's scores into weights, and brings what was summed so far to the new maximum.
DEVICE void soften(sum (&scores)[4], sum (&sums)[4], float &peak, float &total, float scale) {
  float top = peak;
#pragma unroll
  for (int i = 0; i < 4 * SUMS; i++) top = fmaxf(top, scores[i / SUMS][i % SUMS]);
  top = over_query(top, [](float a, float b) { return fmaxf(a, b); });
  float shrink = __builtin_amdgcn_exp2f((peak - top) * scale), offset = top * scale;
  peak = top;
  total *= shrink;
#pragma unroll
  for (int j = 0; j < 4; j++) {
    sum exponents = scores[j] * scale - offset;
#pragma unroll
    for (int r = 0; r < SUMS; r++) total += scores[j][r] = __builtin_amdgcn_exp2f(exponents[r]);
    sums[j] *= shrink;
  }
}

KERNEL __launch_bounds__(THREADS)
attention(const __half *__restrict__ q, const __half *__restrict__ k, const __half *__restrict__ v,
          float *__restrict__ out, int keys, float scale) {
  __shared__ __align__(16) Tile q_tile, k_tile, v_tile;
  unsigned lane = threadIdx.x % LANES, top = (threadIdx.x - lane) / 2, row = lane % 16, own_k = lane / 16 * HALVES % 16;
  stage(q_tile, q + blockIdx.x * SIDE * SIDE);
  __syncthreads();
  factor queries[GROUPS][4];
  sum sums[GROUPS][4] = {};
  float peaks[GROUPS], totals[GROUPS] = {};
#pragma unroll
  for (int g = 0; g < GROUPS; g++) {
    peaks[g] = -__builtin_inff();
#pragma unroll
    for (int step = 0; step < 4; step++) queries[g][step] = *(factor *)&q_tile[top + 16 * g + row][16 * step + own_k];
  }

  for (int first = 0; first < keys; first += SIDE) {
    stage(k_tile, k + first * SIDE);
    stage_transposed(v_tile, v + first * SIDE);
    __syncthreads();
    sum scores[GROUPS][4] = {};
#pragma unroll
    for (int step = 0; step < 4; step++)
#pragma unroll
      for (int j = 0; j < 4; j++) {
        factor a = *(factor *)&k_tile[16 * j + row][16 * step + own_k];
#pragma unroll
        for (int g = 0; g < GROUPS; g++) scores[g][j] = MULTIPLY(a, queries[g][step], scores[g][j]);
      }
#pragma unroll
    for (int g = 0; g < GROUPS; g++) soften(scores[g], sums[g], peaks[g], totals[g], scale);
#pragma unroll
    for (int step = 0; step < 4; step++) {
      factor weights[GROUPS];
#pragma unroll
      for (int g = 0; g < GROUPS; g++) weights[g] = as_factor(scores[g][step]);
#pragma unroll
      for (int j = 0; j < 4; j++) {
        factor a = *(factor *)&v_tile[16 * j + row][16 * step + own_k];
#pragma unroll
        for (int g = 0; g < GROUPS; g++) sums[g][j] = MULTIPLY(a, weights[g], sums[g][j]);
      }
    }
    __syncthreads();
  }

  out += (blockIdx.x * SIDE + top + row) * SIDE + lane / 16 * GROUP_STEP;
#pragma unroll
  for (int g = 0; g < GROUPS; g++) {
    float share = __builtin_amdgcn_rcpf(over_query(totals[g], [](float a, float b) { return a + b; }));
#pragma unroll
    for (int j = 0; j < 4; j++)
#pragma unroll
      for (int r = 0; r < SUMS; r++) out[16 * g * SIDE + 16 * j + ROW_STEP * r] = sums[g][j][r] * share;
  }
}
