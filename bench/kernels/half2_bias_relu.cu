#include "portable.cuh"

// out = leaky_relu(x gain + bias) + residual, on pairs of halves, with gain and bias per channel.
KERNEL half2_bias_relu(const __half2 *__restrict__ x, const __half2 *__restrict__ gain,
                       const __half2 *__restrict__ bias, const __half2 *__restrict__ residual,
                       __half2 *__restrict__ out, int pairs, int channels, float slope) {
  __half2 leak = __float2half2_rn(slope);
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < pairs; i += gridDim.x * blockDim.x) {
    int channel = i % channels;
    __half2 value = __hfma2(x[i], gain[channel], bias[channel]);
    out[i] = __hadd2(__hmax2(value, __hmul2(value, leak)), residual[i]);
  }
}
