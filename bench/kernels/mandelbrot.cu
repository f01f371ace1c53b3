#include "portable.cuh"

// Every rounding is spelled out with fma, so that the counts do not depend on the compiler.
KERNEL mandelbrot(int *counts, int width, int height, double left, double top, double step, int limit) {
  int px = blockIdx.x * blockDim.x + threadIdx.x, py = blockIdx.y * blockDim.y + threadIdx.y;
  if (px >= width || py >= height) return;
  double cx = fma((double)px, step, left), cy = fma((double)py, step, top), x = 0, y = 0;
  int count = 0;
  while (count < limit && fma(x, x, y * y) <= 4.0) {
    double next = fma(x, x, fma(-y, y, cx));
    y = fma(x + x, y, cy);
    x = next;
    count++;
  }
  counts[py * width + px] = count;
}
