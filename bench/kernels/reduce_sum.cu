#include "portable.cuh"

DEVICE float sum_to_first_lane(float value) {
#pragma unroll
  for (int delta = 16; delta; delta >>= 1) value += __shfl_down_sync(ALL_LANES, value, delta);
  return value;
}

// Each block stores its own sum and adds it to the total.
KERNEL reduce_sum(const float *__restrict__ in, int n, float *partial, float *total) {
  __shared__ float of_warp[32];
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  sum = sum_to_first_lane(sum);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = sum_to_first_lane(threadIdx.x < blockDim.x / 32 ? of_warp[threadIdx.x] : 0.0f);
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = sum;
    atomicAdd(total, sum);
  }
}
