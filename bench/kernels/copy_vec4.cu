#include "portable.cuh"

// Grid-stride copy in 16-byte pieces; the first block also copies the odd words at the end.
KERNEL copy_vec4(const unsigned *__restrict__ source, unsigned *__restrict__ target, size_t words) {
  size_t first = (size_t)blockIdx.x * blockDim.x + threadIdx.x, step = (size_t)gridDim.x * blockDim.x;
  for (size_t i = first; i < words / 4; i += step) ((uint4 *)target)[i] = ((const uint4 *)source)[i];
  size_t tail = words / 4 * 4 + first;
  if (tail < words) target[tail] = source[tail];
}
