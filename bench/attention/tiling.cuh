// What both attention kernels share. out = softmax(Q * transpose(K) * scale) * V, with rows of 64.
// A block of 128 threads takes 64 queries, and stages 64 keys and values at a time.
// The parameter `scale` includes the factor log2(e).
#include "../kernels/portable.cuh"

enum { SIDE = 64, PITCH = SIDE + 8, THREADS = 128 };
typedef __half Tile[SIDE][PITCH];

DEVICE void stage(Tile tile, const __half *rows) {
#pragma unroll
  for (int first = 0; first < SIDE; first += THREADS / 8) {
    unsigned row = first + threadIdx.x / 8, column = threadIdx.x % 8 * 8;
    *(uint4 *)&tile[row][column] = *(const uint4 *)&rows[row * SIDE + column];
  }
}
