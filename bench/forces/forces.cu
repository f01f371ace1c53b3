// nvcc -ptx -arch=compute_80 --use_fast_math
#include "../kernels/portable.cuh"

DEVICE bool any_in_warp(bool vote) { return __any_sync(ALL_LANES, vote); }
DEVICE unsigned same_in_warp(unsigned value) { return value; }
DEVICE float from_4_above(float value) { return __shfl_down_sync(ALL_LANES, value, 4); }
template <int MASK> DEVICE float from_xor(float value) { return __shfl_xor_sync(ALL_LANES, value, MASK); }

#include "pairs.cuh"
