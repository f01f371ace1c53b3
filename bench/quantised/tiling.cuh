// What both quantised products share. Each run of 32 along k is 8-bit integers with one scale. A block
// of (32, 8) threads computes 128 rows of weights by 128 columns of inputs, and stages 4 runs at a time.
#include "../kernels/portable.cuh"

enum { SIDE = 128, RUNS = 4, WARPS = 8, THREADS = 32 * WARPS };

struct Run {
  __half scale;
  unsigned short pairs[16];
};

// A row of a tile. The inputs come in this form, ordered by step and then by column.
struct __align__(16) Line {
  int words[RUNS][8];
  float scales[RUNS];
};

DEVICE void stage_weights(Line *tile, const Run *runs, int pitch) {
  int run = threadIdx.x / 8, word = threadIdx.x % 8;
#pragma unroll
  for (int first = 0; first < SIDE; first += WARPS) {
    int row = first + threadIdx.y;
    const unsigned short *pairs = runs[row * pitch + run].pairs + 2 * word;
    tile[row].words[run][word] = pairs[0] | pairs[1] << 16;
  }
#pragma unroll
  for (int first = 0; first < SIDE; first += THREADS / RUNS) {
    int row = first + threadIdx.y * (32 / RUNS) + threadIdx.x / RUNS;
    tile[row].scales[threadIdx.x % RUNS] = __half2float(runs[row * pitch + threadIdx.x % RUNS].scale);
  }
}

DEVICE void stage_inputs(Line *tile, const Line *lines) {
  int thread = threadIdx.y * 32 + threadIdx.x;
#pragma unroll
  for (int first = 0; first < SIDE * sizeof(Line) / 4; first += THREADS)
    ((int *)tile)[first + thread] = ((const int *)lines)[first + thread];
}
