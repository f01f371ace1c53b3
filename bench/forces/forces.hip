// Sums across lanes use DPP. A wave of 32 keeps its mask in a scalar register; one of 64 has a mask for each half.
#include "../wave.cuh"

DEVICE bool any_in_warp(bool vote) { return __ballot_sync(ALL_LANES, vote); }
DEVICE unsigned same_in_warp(unsigned value) { return LANES == 32 ? __builtin_amdgcn_readfirstlane(value) : value; }
DEVICE float from_4_above(float value) { return dpp<FROM_ABOVE + 4>(value); }

template <int MASK> DEVICE float from_xor(float value) {
  return MASK == 16 ? from_lane_xor_16(value) : dpp<MASK == 8 ? ROTATE + 8 : MASK == 2 ? XOR_2 : XOR_1>(value);
}

#include "pairs.cuh"
