#include "portable.cuh"

// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
DEVICE float normal_cdf(float x) {
  float t = __fdividef(1.0f, 1.0f + 0.2316419f * fabsf(x));
  float series = t * (0.31938153f + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f))));
  float tail = 0.39894228f * __expf(-0.5f * x * x) * series;
  return x > 0 ? 1.0f - tail : tail;
}

KERNEL black_scholes(const float *__restrict__ spot, const float *__restrict__ strike,
                     const float *__restrict__ years, float *__restrict__ call, float *__restrict__ put,
                     float rate, float volatility, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float s = spot[i], k = strike[i], t = years[i];
  float spread = volatility * t * rsqrtf(t);
  float d1 = __fdividef(__logf(__fdividef(s, k)) + (rate + 0.5f * volatility * volatility) * t, spread);
  float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread), discounted = k * __expf(-rate * t);
  call[i] = s * n1 - discounted * n2;
  put[i] = discounted * (1.0f - n2) - s * (1.0f - n1);
}
