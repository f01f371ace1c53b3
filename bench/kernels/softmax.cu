#include "portable.cuh"

// One warp to a row.
KERNEL softmax(const float *__restrict__ in, float *__restrict__ out, int rows, int columns) {
  int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  in += (size_t)row * columns;
  out += (size_t)row * columns;
  float peak = -3.0e38f, sum = 0;
  for (int i = threadIdx.x; i < columns; i += 32) peak = fmaxf(peak, in[i]);
#pragma unroll
  for (int mask = 16; mask; mask >>= 1) peak = fmaxf(peak, __shfl_xor_sync(ALL_LANES, peak, mask));
  for (int i = threadIdx.x; i < columns; i += 32) sum += __expf(in[i] - peak);
  float scale = 1.0f / warp_sum(sum);
  for (int i = threadIdx.x; i < columns; i += 32) out[i] = __expf(in[i] - peak) * scale;
}
