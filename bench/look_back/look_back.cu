// nvcc -ptx -arch=compute_80
#include "../kernels/portable.cuh"

enum { LANES = 32 };
typedef unsigned Lanes;

DEVICE bool any_lane(bool vote) { return __any_sync(ALL_LANES, vote); }
DEVICE Lanes lanes_where(bool vote) { return __ballot_sync(ALL_LANES, vote); }
DEVICE int from_last_lane(int value) { return __shfl_sync(ALL_LANES, value, LANES - 1); }
DEVICE int same_in_warp(int value) { return value; }
DEVICE void sync_warp() { __syncwarp(); }
DEVICE void pause_briefly() { __nanosleep(100); }

DEVICE int warp_prefix(int value, int lane) {
#pragma unroll
  for (int delta = 1; delta < LANES; delta *= 2) {
    int below = __shfl_up_sync(ALL_LANES, value, delta);
    if (lane >= delta) value += below;
  }
  return value;
}

DEVICE void publish(unsigned long long *place, unsigned long long state) {
  asm volatile("st.relaxed.gpu.u64 [%0], %1;" : : "l"(place), "l"(state) : "memory");
}

DEVICE unsigned long long peek(const unsigned long long *place) {
  unsigned long long state;
  asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(state) : "l"(place) : "memory");
  return state;
}

#include "scan.cuh"
