#include "portable.cuh"

DEVICE int warp_prefix(int value, int lane) {
#pragma unroll
  for (int delta = 1; delta < 32; delta *= 2) {
    int below = __shfl_up_sync(ALL_LANES, value, delta);
    if (lane >= delta) value += below;
  }
  return value;
}

// Inclusive prefix sums within each block, four items to a thread.
KERNEL scan(const int4 *__restrict__ in, int4 *__restrict__ out, int *__restrict__ block_sums) {
  __shared__ int of_warp[32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, i = blockIdx.x * blockDim.x + threadIdx.x;
  int4 items = in[i];
  items.y += items.x;
  items.z += items.y;
  items.w += items.z;
  int through = warp_prefix(items.w, lane);
  if (lane == 31) of_warp[warp] = through;
  __syncthreads();
  if (warp == 0) of_warp[lane] = warp_prefix(lane < blockDim.x / 32 ? of_warp[lane] : 0, lane);
  __syncthreads();
  int before = through - items.w + (warp ? of_warp[warp - 1] : 0);
  items.x += before;
  items.y += before;
  items.z += before;
  items.w += before;
  out[i] = items;
  if (threadIdx.x == blockDim.x - 1) block_sums[blockIdx.x] = items.w;
}
