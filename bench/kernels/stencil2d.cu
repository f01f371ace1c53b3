#include "portable.cuh"

// One explicit step of heat diffusion with a nine-point Laplacian and clamped edges.
KERNEL stencil2d(const float *__restrict__ in, float *__restrict__ out, int width, int height, float rate) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int west = max(x - 1, 0), east = min(x + 1, width - 1);
  const float *north = in + max(y - 1, 0) * width, *here = in + y * width;
  const float *south = in + min(y + 1, height - 1) * width;
  float sides = north[x] + south[x] + here[west] + here[east];
  float corners = north[west] + north[east] + south[west] + south[east];
  out[y * width + x] = here[x] + rate * (4 * sides + corners - 20 * here[x]);
}
