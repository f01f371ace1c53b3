// A warp is a whole wave, and sums across it use DPP.
#include "../wave.cuh"

#ifdef __GFX9__
typedef unsigned long long Lanes;
DEVICE Lanes lanes_where(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
#else
typedef unsigned Lanes;
DEVICE Lanes lanes_where(bool vote) { return __builtin_amdgcn_ballot_w32(vote); }
#endif

DEVICE bool any_lane(bool vote) { return lanes_where(vote); }
DEVICE int from_last_lane(int value) { return __builtin_amdgcn_readlane(value, LANES - 1); }
DEVICE int same_in_warp(int value) { return __builtin_amdgcn_readfirstlane(value); }
DEVICE void pause_briefly() { __builtin_amdgcn_s_sleep(1); }

DEVICE void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  __builtin_amdgcn_wave_barrier();
}

DEVICE int warp_prefix(int value, int lane) {
  value += dpp<FROM_BELOW + 1>(value);
  value += dpp<FROM_BELOW + 2>(value);
  value += dpp<FROM_BELOW + 4>(value);
  value += dpp<FROM_BELOW + 8>(value);
#ifdef __GFX9__
  enum { FROM_ROW_BELOW = 0x142, FROM_LANE_31 = 0x143 };
  value += dpp<FROM_ROW_BELOW, 0b1010>(value);
  return value + dpp<FROM_LANE_31, 0b1100>(value);
#else
  int lower_row = __builtin_amdgcn_readlane(value, 15);
  return lane < 16 ? value : value + lower_row;
#endif
}

DEVICE void publish(unsigned long long *place, unsigned long long state) {
  __hip_atomic_store(place, state, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE unsigned long long peek(const unsigned long long *place) {
  return __hip_atomic_load(place, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

#include "scan.cuh"
