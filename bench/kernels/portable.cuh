// One source for CUDA and HIP. The HIP half needs no ROCm header and no device library: it gives
// each CUDA name the builtin that a well-tuned port ends up with. A warp is 32 lanes everywhere.
#pragma once
#ifndef __HIP__
#include <cuda_fp16.h>
#define DEVICE static __device__ __forceinline__
#else
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define DEVICE static __device__ inline __attribute__((always_inline))

typedef __SIZE_TYPE__ size_t;
typedef float float2 __attribute__((ext_vector_type(2)));
typedef float float4 __attribute__((ext_vector_type(4)));
typedef int int4 __attribute__((ext_vector_type(4)));
typedef unsigned uint4 __attribute__((ext_vector_type(4)));
typedef _Float16 __half;
typedef _Float16 __half2 __attribute__((ext_vector_type(2)));
DEVICE float2 make_float2(float x, float y) { return {x, y}; }
DEVICE float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }
DEVICE uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

// Block counts and sizes come from the implicit kernel arguments.
struct Dim3 { unsigned x, y, z; };
struct Implicit { unsigned blocks[3]; unsigned short threads[3]; };
#define IMPLICIT ((const __attribute__((address_space(4))) Implicit *)__builtin_amdgcn_implicitarg_ptr())
#define XYZ(f) (Dim3{f##_x(), f##_y(), f##_z()})
#define threadIdx XYZ(__builtin_amdgcn_workitem_id)
#define blockIdx XYZ(__builtin_amdgcn_workgroup_id)
#define blockDim (Dim3{IMPLICIT->threads[0], IMPLICIT->threads[1], IMPLICIT->threads[2]})
#define gridDim (Dim3{IMPLICIT->blocks[0], IMPLICIT->blocks[1], IMPLICIT->blocks[2]})

DEVICE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE int wave_lane() { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }
template <class T> DEVICE T from_lane(T value, int lane) {
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(lane << 2, __builtin_bit_cast(int, value)));
}
template <class T> DEVICE T __shfl_sync(unsigned, T value, int lane) {
  return from_lane(value, (wave_lane() & ~31) + (lane & 31));
}
template <class T> DEVICE T __shfl_up_sync(unsigned, T value, int delta) {
  int self = wave_lane();
  return from_lane(value, self - delta < (self & ~31) ? self : self - delta);
}
template <class T> DEVICE T __shfl_down_sync(unsigned, T value, int delta) {
  int self = wave_lane();
  return from_lane(value, (self & 31) + delta >= 32 ? self : self + delta);
}
template <class T> DEVICE T __shfl_xor_sync(unsigned, T value, int mask) {
  int self = wave_lane();
  return from_lane(value, (self ^ mask) >= ((self + 32) & ~31) ? self : self ^ mask);
}
DEVICE unsigned __ballot_sync(unsigned, bool vote) {
#ifdef __GFX9__
  return __builtin_amdgcn_ballot_w64(vote) >> (wave_lane() & 32);
#else
  return __builtin_amdgcn_ballot_w32(vote);
#endif
}

// Float atomics use the hardware instructions, as with -munsafe-fp-atomics.
template <class T> DEVICE T atomicAdd(T *address, T value) {
  [[clang::atomic(no_remote_memory, no_fine_grained_memory, ignore_denormal_mode)]] {
    return __hip_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }
}
template <class T> DEVICE T atomicMin(T *address, T value) {
  [[clang::atomic(no_remote_memory, no_fine_grained_memory)]] {
    return __hip_atomic_fetch_min(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  }
}

template <class T> DEVICE T min(T a, T b) { return a < b ? a : b; }
template <class T> DEVICE T max(T a, T b) { return a > b ? a : b; }
DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
DEVICE unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
DEVICE int __dp4a(int a, int b, int sum) {
#if defined(__GFX9__) || defined(__GFX10__)
  return __builtin_amdgcn_sdot4(a, b, sum, false);
#else
  return __builtin_amdgcn_sudot4(true, a, true, b, sum, false);
#endif
}

DEVICE float fabsf(float x) { return __builtin_fabsf(x); }
DEVICE float fminf(float a, float b) { return __builtin_fminf(a, b); }
DEVICE float fmaxf(float a, float b) { return __builtin_fmaxf(a, b); }
DEVICE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
DEVICE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
DEVICE float sqrtf(float x) { return __builtin_sqrtf(x); }
DEVICE float rsqrtf(float x) { return __builtin_amdgcn_rsqf(x); }
DEVICE float __fdividef(float a, float b) { return a * __builtin_amdgcn_rcpf(b); }
DEVICE float __expf(float x) { return __builtin_amdgcn_exp2f(x * 1.44269504f); }
DEVICE float __logf(float x) { return __builtin_amdgcn_logf(x) * 0.693147181f; }
DEVICE float __sinf(float x) { return __builtin_amdgcn_sinf(x * 0.159154943f); }
DEVICE float __cosf(float x) { return __builtin_amdgcn_cosf(x * 0.159154943f); }

DEVICE float __half2float(__half x) { return x; }
DEVICE float2 __half22float2(__half2 x) { return {(float)x.x, (float)x.y}; }
DEVICE __half2 __floats2half2_rn(float x, float y) { return {(__half)x, (__half)y}; }
DEVICE __half2 __float2half2_rn(float x) { return {(__half)x, (__half)x}; }
DEVICE __half2 __hadd2(__half2 a, __half2 b) { return a + b; }
DEVICE __half2 __hmul2(__half2 a, __half2 b) { return a * b; }
DEVICE __half2 __hfma2(__half2 a, __half2 b, __half2 c) { return __builtin_elementwise_fma(a, b, c); }
DEVICE __half2 __hmax2(__half2 a, __half2 b) { return __builtin_elementwise_maxnum(a, b); }
#endif

#define KERNEL extern "C" __global__ void
#define ALL_LANES 0xffffffffu

template <class T> DEVICE T warp_sum(T value) {
#pragma unroll
  for (int mask = 16; mask; mask >>= 1) value += __shfl_xor_sync(ALL_LANES, value, mask);
  return value;
}
