#include "portable.cuh"

// Keeps the items above a threshold. Each warp claims its room with one atomic.
KERNEL compact(const int *__restrict__ in, int n, int threshold, int *__restrict__ out, int *count) {
  int lane = threadIdx.x % 32;
  for (int base = blockIdx.x * blockDim.x; base < n; base += gridDim.x * blockDim.x) {
    int i = base + threadIdx.x, item = i < n ? in[i] : threshold;
    unsigned kept = __ballot_sync(ALL_LANES, item > threshold);
    int start = 0;
    if (lane == 0 && kept) start = atomicAdd(count, __popc(kept));
    start = __shfl_sync(ALL_LANES, start, 0);
    if (item > threshold) out[start + __popc(kept & ((1u << lane) - 1))] = item;
  }
}
