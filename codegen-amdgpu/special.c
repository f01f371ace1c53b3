/* Where a thread finds its place in the launch, and the time (AMDGPUUsage, "Code Object V5"). */
#include "codegen-amdgpu/emit.h"
#include "ir/analysis/bits.h"

enum {
    HIDDEN_GRID_SIZE = 0,
    HIDDEN_BLOCK_SIZE = 12,
    HIDDEN_PRINTF_BUFFER = 72,
    PACKET_SHARED_SIZE = 28
};

/* The steady counter runs at 100 MHz. The cycle counter is too narrow on some targets. */
enum { NANOSECONDS_PER_TICK = 10 };

/* LLVM joins neighbouring loads only if they start from the very same pointer. */
static LLVMValueRef offset_from(struct emitter *e, const char *intrinsic, int64_t offset)
{
    LLVMValueRef base = map_get_string(&e->pointers, intrinsic);
    if (!base || LLVMGetInstructionParent(base) != LLVMGetInsertBlock(e->builder)) {
        base = emit_intrinsic(e, intrinsic, emit_pointer_type(e, SPACE_CONSTANT), NO_ARGS);
        map_put_string(e->arena, &e->pointers, intrinsic, base);
    }
    LLVMValueRef index = emit_constant(e, IR_I64, (uint64_t)offset);
    return LLVMBuildGEP2(e->builder, emit_type(e, IR_I8), base, &index, 1, "");
}

static LLVMValueRef load_from(struct emitter *e, const char *intrinsic, int64_t offset,
                              enum ir_type type)
{
    LLVMValueRef load =
        LLVMBuildLoad2(e->builder, emit_type(e, type), offset_from(e, intrinsic, offset), "");
    emit_mark(e, load, "invariant.load");
    return load;
}

/* Only a kernel is told where its arguments are, but the hidden ones follow them. */
LLVMValueRef emit_arguments(struct emitter *e)
{
    if (e->function.ir == e->module->kernel)
        return offset_from(e, "llvm.amdgcn.kernarg.segment.ptr", 0);
    return offset_from(e, "llvm.amdgcn.implicitarg.ptr",
                       -(int64_t)align_up(e->module->argument_size, 8));
}

LLVMValueRef emit_wave_lane(struct emitter *e, const struct ir_value *inst)
{
    LLVMTypeRef type = emit_type(e, inst->type);
    LLVMValueRef lane =
        emit_intrinsic(e, "llvm.amdgcn.mbcnt.lo", type, ARGS(emit_i32(e, ~0u), emit_i32(e, 0)));
    /* No lane is above the last. With that bit set too, LLVM would put the thread's index in its
     * place, which a lane that IR_WAVE_FILL added does not have. */
    uint32_t upper = e->module->fills_waves ? INT32_MAX : UINT32_MAX;
    if (e->target->wave_size == 64)
        lane = emit_intrinsic(e, "llvm.amdgcn.mbcnt.hi", type, ARGS(emit_i32(e, upper), lane));
    emit_range(e, lane, 0, e->target->wave_size);
    return lane;
}

LLVMValueRef emit_special(struct emitter *e, const struct ir_value *inst)
{
    static const char hidden[] = "llvm.amdgcn.implicitarg.ptr";
    LLVMTypeRef type = emit_type(e, inst->type);
    int64_t axis = inst->attr.imm;
    LLVMValueRef value;
    switch (inst->attr.kind) {
    case IR_THREAD_ID:
    case IR_BLOCK_ID:
        value = emit_intrinsic(e,
                               arena_printf(e->arena, "llvm.amdgcn.work%s.id.%c",
                                            inst->attr.kind == IR_THREAD_ID ? "item" : "group",
                                            "xyz"[axis]),
                               type, NO_ARGS);
        emit_range(e, value, 0, ir_known_bits(inst).largest + 1);
        return value;
    case IR_BLOCK_SIZE:
        value = load_from(e, hidden, HIDDEN_BLOCK_SIZE + 2 * axis, IR_I16);
        return LLVMBuildZExt(e->builder, value, type, "");
    case IR_GRID_SIZE: return load_from(e, hidden, HIDDEN_GRID_SIZE + 4 * axis, IR_I32);
    case IR_LANE: return LLVMBuildAnd(e->builder, emit_wave_lane(e, inst), emit_i32(e, 31), "");
    case IR_DYNAMIC_SHARED_SIZE:
        value = load_from(e, "llvm.amdgcn.dispatch.ptr", PACKET_SHARED_SIZE, IR_I32);
        return LLVMBuildSub(e->builder, value, emit_i32(e, e->module->shared_size), "");
    default: return load_from(e, hidden, HIDDEN_PRINTF_BUFFER, IR_I64);
    }
}

LLVMValueRef emit_clock(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef ticks =
        emit_intrinsic(e, "llvm.readsteadycounter", emit_type(e, inst->type), NO_ARGS);
    return LLVMBuildMul(e->builder, ticks, emit_constant(e, IR_I64, NANOSECONDS_PER_TICK), "");
}

/* PTX gives a sleep no least length. */
LLVMValueRef emit_sleep(struct emitter *e, const struct ir_value *inst)
{
    return emit_intrinsic(e, "llvm.amdgcn.s.sleep", emit_type(e, inst->type), ARGS(emit_i32(e, 1)));
}
