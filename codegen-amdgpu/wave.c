/* Operations across the lanes of a wave. */
#include "codegen-amdgpu/emit.h"

LLVMValueRef emit_wave_fill(struct emitter *e, const struct ir_value *inst)
{
    return emit_intrinsic(e, "llvm.amdgcn.init.whole.wave", emit_type(e, inst->type), NO_ARGS);
}

LLVMValueRef emit_wave_ballot(struct emitter *e, const struct ir_value *inst)
{
    return emit_intrinsic(e, "llvm.amdgcn.ballot", emit_type(e, inst->type),
                          ARGS(emit_operand(e, inst, 0)));
}

LLVMValueRef emit_lane_move(struct emitter *e, const struct ir_value *inst)
{
    enum { ALL_ROWS = 15, ALL_BANKS = 15 };
    LLVMTypeRef type = emit_type(e, IR_I32);
    LLVMValueRef value = emit_operand(e, inst, 0), control = emit_i32(e, (uint32_t)inst->attr.imm);
    switch (inst->op) {
    case IR_WAVE_FIRST: return emit_intrinsic(e, "llvm.amdgcn.readfirstlane", type, ARGS(value));
    case IR_WAVE_READ:
        return emit_intrinsic(e, "llvm.amdgcn.readlane", type,
                              ARGS(value, emit_operand(e, inst, 1)));
    case IR_WAVE_PERMUTE:
        return emit_intrinsic(e, "llvm.amdgcn.ds.bpermute", type,
                              ARGS(emit_operand(e, inst, 1), value));
    case IR_WAVE_SWIZZLE:
        return emit_intrinsic(e, "llvm.amdgcn.ds.swizzle", type, ARGS(value, control));
    case IR_WAVE_DPP:
        return emit_intrinsic(e, "llvm.amdgcn.update.dpp", type,
                              ARGS(emit_operand(e, inst, 1), value, control, emit_i32(e, ALL_ROWS),
                                   emit_i32(e, ALL_BANKS),
                                   emit_bool(e, ir_operand(inst, 1)->op == IR_UNDEF)));
    default:
        return emit_intrinsic(e, "llvm.amdgcn.permlanex16", type,
                              ARGS(LLVMGetUndef(type), value, emit_i32(e, 0x76543210),
                                   emit_i32(e, 0xfedcba98), emit_bool(e, false),
                                   emit_bool(e, true)));
    }
}

/* The barrier itself does not wait for memory. */
LLVMValueRef emit_wave_barrier(struct emitter *e, const struct ir_value *inst)
{
    bool is_for_block = inst->op == IR_WAVE_BARRIER;
    unsigned scope = emit_sync_scope(e, is_for_block ? IR_SCOPE_BLOCK : IR_SCOPE_WARP);
    LLVMBuildFenceSyncScope(e->builder, LLVMAtomicOrderingRelease, scope, "");
    emit_intrinsic(e, is_for_block ? "llvm.amdgcn.s.barrier" : "llvm.amdgcn.wave.barrier",
                   emit_type(e, IR_VOID), NO_ARGS);
    LLVMBuildFenceSyncScope(e->builder, LLVMAtomicOrderingAcquire, scope, "");
    emit_memory_clobber(e);
    return NULL;
}
