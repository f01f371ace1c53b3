#include "portable.cuh"

// y = scale (W x) over signed bytes, one warp to a row, sixteen bytes to a load.
KERNEL matvec_int8(const int4 *__restrict__ weights, const int4 *__restrict__ x, const float *__restrict__ scale,
                   float *__restrict__ y, int pieces) {
  int row = blockIdx.x * blockDim.y + threadIdx.y, sum = 0;
  for (int i = threadIdx.x; i < pieces; i += 32) {
    int4 w = weights[row * pieces + i], v = x[i];
    sum = __dp4a(w.x, v.x, sum);
    sum = __dp4a(w.y, v.y, sum);
    sum = __dp4a(w.z, v.z, sum);
    sum = __dp4a(w.w, v.w, sum);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[row] = sum * scale[row];
}
