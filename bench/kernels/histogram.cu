#include "portable.cuh"

// Counts bytes in shared memory, then merges the block's counts into the global ones.
KERNEL histogram(const unsigned *__restrict__ words, int n, unsigned *counts) {
  __shared__ unsigned bins[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) bins[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    unsigned word = words[i];
#pragma unroll
    for (int shift = 0; shift < 32; shift += 8) atomicAdd(&bins[word >> shift & 255], 1u);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x)
    if (bins[i]) atomicAdd(&counts[i], bins[i]);
}
