/* The GPUs that we generate code for. */
#pragma once

#include "ir/target.h"

/* What `generation` and `wave_size` do not tell. */
enum amdgpu_feature {
    HAS_UNSIGNED_DOT = 1 << 0,     /* v_dot4_u32_u8 */
    HAS_SIGNED_DOT = 1 << 1,       /* v_dot4_i32_i8 */
    HAS_MIXED_DOT = 1 << 2,        /* v_dot4_i32_iu8 */
    HAS_PACKED_F32 = 1 << 3,       /* v_pk_fma_f32 */
    HAS_TRANS_USE_HAZARD = 1 << 4, /* a transcendental's result needs s_waitcnt_depctr */
    HAS_BITOP3 = 1 << 5,           /* v_bitop3_b32 */
    HAS_FLAT_SCRATCH = 1 << 6, /* scratch_load, and a stack pointer that counts a lane's bytes */
};

struct amdgpu_target {
    struct ir_target ir;
    unsigned clock_mhz; /* of the steady counter */
    unsigned features;
};

/* `target` came from codegen_find_target or codegen_target_at. */
static inline const struct amdgpu_target *amdgpu_target_of(const struct ir_target *target)
{
    return (const struct amdgpu_target *)target;
}
