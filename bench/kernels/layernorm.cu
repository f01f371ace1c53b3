#include "portable.cuh"

DEVICE float block_sum(float value, float *of_warp) {
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : 0.0f);
}

// One block to a row.
KERNEL layernorm(const float *__restrict__ in, const float *__restrict__ gain, const float *__restrict__ bias,
                 float *__restrict__ out, int columns, float epsilon) {
  __shared__ float sums[32], squares[32];
  in += (size_t)blockIdx.x * columns;
  out += (size_t)blockIdx.x * columns;
  float sum = 0, square = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) sum += in[i];
  float mean = block_sum(sum, sums) / columns;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) square += (in[i] - mean) * (in[i] - mean);
  float scale = rsqrtf(block_sum(square, squares) / columns + epsilon);
  for (int i = threadIdx.x; i < columns; i += blockDim.x) out[i] = (in[i] - mean) * scale * gain[i] + bias[i];
}
