#include "portable.cuh"

// Each block sorts twice as many keys as it has threads, in dynamic shared memory.
KERNEL bitonic_sort(unsigned *keys) {
  extern __shared__ unsigned held[];
  unsigned t = threadIdx.x, n = 2 * blockDim.x;
  keys += blockIdx.x * n;
  held[t] = keys[t];
  held[t + blockDim.x] = keys[t + blockDim.x];
  for (unsigned run = 2; run <= n; run *= 2)
    for (unsigned gap = run / 2; gap; gap /= 2) {
      __syncthreads();
      unsigned low = 2 * t - (t & (gap - 1)), a = held[low], b = held[low + gap];
      if ((a > b) == !(low & run)) {
        held[low] = b;
        held[low + gap] = a;
      }
    }
  __syncthreads();
  keys[t] = held[t];
  keys[t + blockDim.x] = held[t + blockDim.x];
}
