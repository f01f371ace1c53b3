#include "portable.cuh"

__constant__ float weights[5][5] = {{0.003f, 0.013f, 0.022f, 0.014f, -0.004f},
                                    {0.012f, 0.059f, 0.097f, 0.061f, 0.015f},
                                    {-0.021f, 0.098f, 0.162f, 0.096f, 0.023f},
                                    {0.011f, 0.058f, 0.099f, -0.060f, 0.016f},
                                    {0.002f, -0.017f, 0.024f, 0.018f, 0.005f}};

// A 5 x 5 convolution with zero padding, by 16 x 16 blocks that stage their tile and its halo.
KERNEL conv2d(const float *__restrict__ in, float *__restrict__ out, int width, int height) {
  __shared__ float tile[20][20];
  int left = blockIdx.x * 16, top = blockIdx.y * 16;
  for (int i = threadIdx.y * 16 + threadIdx.x; i < 400; i += 256) {
    int x = left + i % 20 - 2, y = top + i / 20 - 2;
    tile[i / 20][i % 20] = x >= 0 && x < width && y >= 0 && y < height ? in[y * width + x] : 0.0f;
  }
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int dy = 0; dy < 5; dy++)
#pragma unroll
    for (int dx = 0; dx < 5; dx++) sum += weights[dy][dx] * tile[threadIdx.y + dy][threadIdx.x + dx];
  int x = left + threadIdx.x, y = top + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = sum;
}
