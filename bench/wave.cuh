// AMD's waves and matrix instructions, for the HIP kernels.
#include "kernels/portable.cuh"

// In a product of 16 x 16 x 16, a lane holds HALVES along k of row lane % 16 of A, and of that column of B.
// Element r of its sums is in column lane % 16 and row lane / 16 * GROUP_STEP + r * ROW_STEP.
#if defined(__GFX9__)
enum { LANES = 64, HALVES = 4, ROW_STEP = 1, GROUP_STEP = 4 };
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#elif defined(__GFX12__)
enum { LANES = 32, HALVES = 8, ROW_STEP = 1, GROUP_STEP = 8 };
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#else
enum { LANES = 32, HALVES = 16, ROW_STEP = 2, GROUP_STEP = 1 };
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#endif
enum { SUMS = 256 / LANES };
typedef _Float16 factor __attribute__((ext_vector_type(HALVES), aligned(HALVES == 4 ? 8 : 16)));
typedef float sum __attribute__((ext_vector_type(SUMS)));

// DPP moves a value within a row of 16 lanes. A lane with no source, or outside ROWS, gets 0.
enum { XOR_1 = 0xb1, XOR_2 = 0x4e, FROM_ABOVE = 0x100, FROM_BELOW = 0x110, ROTATE = 0x120 };
template <int CONTROL, int ROWS = 15, class T> DEVICE T dpp(T value) {
  return __builtin_bit_cast(T, __builtin_amdgcn_update_dpp(0, __builtin_bit_cast(int, value), CONTROL, ROWS, 15, true));
}

template <class T> DEVICE T from_lane_xor_16(T value) {
  int bits = __builtin_bit_cast(int, value);
#ifdef __GFX9__
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_swizzle(bits, 0x401f));
#else
  return __builtin_bit_cast(T, __builtin_amdgcn_permlanex16(bits, bits, 0x76543210, 0xfedcba98, true, false));
#endif
}
