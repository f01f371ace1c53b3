// What both GEMMs share. C = A * transpose(B), where A and B have k along their rows. A block of
// 256 threads computes 128 x 128 of C, and stages 32 of k at a time in shared memory.
#include "../kernels/portable.cuh"

enum { SIDE = 128, DEPTH = 32, PITCH = DEPTH + 8, THREADS = 256 };

DEVICE void stage(__half (*tile)[PITCH], const __half *matrix, int first_row, int first_k, int k) {
#pragma unroll
  for (int row = threadIdx.x / 4, step = 0; step < 2; step++, row += THREADS / 4) {
    int column = threadIdx.x % 4 * 8;
    *(uint4 *)&tile[row][column] = *(const uint4 *)&matrix[(first_row + row) * k + first_k + column];
  }
}
