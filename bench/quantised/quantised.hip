// With the matrix builtins. A wave computes 32 rows by 64 columns, or by 128 if it has 64 lanes.
#include "../wave.cuh"
#include "tiling.cuh"

// A lane holds this many of a run's 8 words. Their order along k is free, as long as A and B agree.
enum { WORDS = HALVES / 2, ACROSS = LANES / 8 };
typedef int bytes __attribute__((ext_vector_type(WORDS), aligned(WORDS == 2 ? 8 : 16)));
typedef int integers __attribute__((ext_vector_type(SUMS)));

DEVICE integers multiply_run(bytes a, bytes b) {
  integers zero = {};
#if defined(__gfx90a__)
  return __builtin_amdgcn_mfma_i32_16x16x16i8(
      a.hi, b.hi, __builtin_amdgcn_mfma_i32_16x16x16i8(a.lo, b.lo, zero, 0, 0, 0), 0, 0, 0);
#elif defined(__GFX9__)
  return __builtin_amdgcn_mfma_i32_16x16x32_i8(__builtin_bit_cast(long, a), __builtin_bit_cast(long, b), zero, 0, 0, 0);
#elif defined(__GFX12__)
  integers low = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, a.lo, true, b.lo, zero, false);
  return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, a.hi, true, b.hi, low, false);
#else
  integers low = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a.lo, true, b.lo, zero, false);
  return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, a.hi, true, b.hi, low, false);
#endif
}

KERNEL __launch_bounds__(THREADS, 1)
quantised(const Run *__restrict__ weights, const Line *__restrict__ inputs, float *__restrict__ out, int rows,
          int columns, int steps) {
  __shared__ Line a_tile[SIDE], b_tile[SIDE];
  unsigned thread = threadIdx.y * 32 + threadIdx.x, lane = thread % LANES;
  unsigned top = thread / 64 * 32, left = (thread % 64 - lane) * 2;
  unsigned own_word = lane / 16 * WORDS % 8, own_row = lane / 16 * GROUP_STEP;
  sum sums[ACROSS][2] = {};
  for (int step = 0; step < steps; step++) {
    stage_weights(a_tile, weights + (blockIdx.x * SIDE * steps + step) * RUNS, steps * RUNS);
    stage_inputs(b_tile, inputs + step * columns + blockIdx.y * SIDE);
    __syncthreads();
    const Line *a_lines = a_tile + top + lane % 16, *own = a_tile + top + own_row, *b_lines = b_tile + left + lane % 16;
#pragma unroll 1
    for (int run = 0; run < RUNS; run++) {
      bytes a[2];
      sum a_scales[2];
#pragma unroll
      for (int i = 0; i < 2; i++) {
        a[i] = *(const bytes *)&a_lines[16 * i].words[run][own_word];
#pragma unroll
        for (int r = 0; r < SUMS; r++) a_scales[i][r] = own[16 * i + ROW_STEP * r].scales[run];
      }
#pragma unroll
      for (int j = 0; j < ACROSS; j++) {
        bytes b = *(const bytes *)&b_lines[16 * j].words[run][own_word];
#pragma unroll
        for (int i = 0; i < 2; i++)
          sums[j][i] += __builtin_convertvector(multiply_run(a[i], b), sum) * a_scales[i] * b_lines[16 * j].scales[run];
      }
    }
    __syncthreads();
  }
  out += (blockIdx.y * SIDE + left + lane % 16) * rows + blockIdx.x * SIDE + top + own_row;
#pragma unroll
  for (int j = 0; j < ACROSS; j++)
#pragma unroll
    for (int i = 0; i < 2; i++)
#pragma unroll
      for (int r = 0; r < SUMS; r++) (out + 16 * j * rows)[16 * i + ROW_STEP * r] = sums[j][i][r];
}
