/* Floating point, with its rounding directions and flushing.
 *
 * LLVM ignores or miscompiles every way of asking for a direction, so a directed operation is one
 * assembly statement that sets the mode, operates and restores it. */
#include "codegen-amdgpu/emit.h"
#include "ir/eval.h"

#include <math.h>

/* Whether it must see, or give, an f32 subnormal. */
static bool needs_subnormals(const struct ir_value *inst)
{
    enum ir_type source =
        inst->operand_count ? ir_operand(inst, inst->op == IR_ATOMIC)->type : IR_VOID;
    switch (inst->op) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
    case IR_FMA:
    case IR_FDIV:
    case IR_FSQRT:
    case IR_FMIN:
    case IR_FMAX:
    case IR_FROUND:
    case IR_FCMP:
    case IR_FSCALE:
    case IR_FEXPONENT:
    case IR_ATOMIC: return source == IR_F32 && !(inst->attr.flags & IR_FTZ);
    case IR_WAVE_MATRIX: return true;
    case IR_FCONVERT:
        return (source == IR_F64 || inst->type == IR_F64) && !(inst->attr.flags & IR_FTZ);
    default: return false;
    }
}

bool kernel_flushes_f32(const struct ir_module *module)
{
    bool has_ftz = false;
    VEC_EACH (fn, &module->functions) {
        IR_EACH_BLOCK (block, *fn) {
            IR_EACH_INST (inst, block) {
                if (needs_subnormals(inst))
                    return false;
                has_ftz |= inst->attr.flags & IR_FTZ && ir_operand(inst, 0)->type == IR_F32;
            }
        }
    }
    return has_ftz;
}

static LLVMValueRef is_class(struct emitter *e, LLVMValueRef x, unsigned classes)
{
    return emit_intrinsic(e, "llvm.is.fpclass", emit_type(e, IR_I1), ARGS(x, emit_i32(e, classes)));
}

static LLVMValueRef flush(struct emitter *e, LLVMValueRef x)
{
    LLVMValueRef is_subnormal = is_class(e, x, FLOAT_ANY_SUBNORMAL);
    LLVMValueRef zero =
        emit_intrinsic(e, "llvm.copysign", LLVMTypeOf(x), ARGS(LLVMConstNull(LLVMTypeOf(x)), x));
    return LLVMBuildSelect(e->builder, is_subnormal, zero, x, "");
}

LLVMValueRef emit_flush(struct emitter *e, const struct ir_value *inst)
{
    return flush(e, emit_operand(e, inst, 0));
}

/* The flushing mode permits flushing, but LLVM still folds x * 1 to x, and constants as it likes.
 */
static bool mode_flushes(const struct emitter *e, const struct ir_value *inst)
{
    /* Their expansions switch subnormals on. */
    if (inst->op == IR_FDIV || inst->op == IR_FSQRT)
        return false;
    unsigned constants = 0;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        const struct ir_value *operand = ir_operand(inst, i);
        double magnitude = fabs(float_to_double(FLOAT_F32, ir_const_bits(operand)));
        bool is_plain_zero = magnitude == 0 && inst->op == IR_FCMP;
        if (ir_is_const(operand) && !is_plain_zero &&
            (magnitude < 0x1p-126 || (magnitude == 1 && inst->op == IR_FMUL)))
            return false;
        constants += ir_is_const(operand);
    }
    bool may_pass_through = inst->op == IR_FMIN || inst->op == IR_FMAX;
    if (may_pass_through &&
        (ir_operand(inst, 0) == ir_operand(inst, 1) ||
         (constants &&
          !(float_classify(FLOAT_F32, ir_const_bits(ir_operand(inst, 1))) & FLOAT_ANY_NORMAL))))
        return false;
    return e->flushes_f32 && constants < inst->operand_count &&
           (ir_operand(inst, 0)->type == IR_F32 || inst->type == IR_F32);
}

/* LLVM does not pad hazards that end inside assembly. On CDNA, a vector instruction must stay up to
 * 19 wait states behind an MFMA that touches its registers, and 3 behind a dot product. Setting the
 * mode counts as one. */
static const char *padding(const struct emitter *e)
{
    if (target_has(e, HAS_TRANS_USE_HAZARD))
        return "s_waitcnt_depctr 0xfff\n\t";
    if (e->target->generation >= 10)
        return "";
    return e->has_matrix_products ? "s_nop 7\n\ts_nop 7\n\ts_nop 2\n\t"
           : e->has_dot_products  ? "s_nop 1\n\t"
                                  : "";
}

#define SET_MODE "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), "

static LLVMValueRef directed(struct emitter *e, const struct ir_value *inst, LLVMValueRef *x)
{
    /* The same direction in the fields for f32 and for f64. */
    static const unsigned modes[] = {[IR_UP] = 5, [IR_DOWN] = 10, [IR_TOWARD_ZERO] = 15};
    const char *name = inst->op == IR_FMA ? "fma" : inst->op == IR_FMUL ? "mul" : "add";
    const char *operation =
        arena_printf(e->arena, "v_%s_%s $0, $1, %s", name, ir_types[inst->type].name,
                     inst->op == IR_FMA    ? "$2, $3"
                     : inst->op == IR_FSUB ? "-$2"
                                           : "$2");
    unsigned mode = modes[inst->attr.rounding];
    const char *text =
        e->target->generation >= 10
            ? arena_printf(e->arena, "%ss_round_mode %u\n\t%s\n\ts_round_mode 0", padding(e), mode,
                           operation)
            : arena_printf(e->arena,
                           "%s" SET_MODE "%u\n\t%s\n\ts_nop 0\n\t" SET_MODE "0\n\ts_nop 1",
                           padding(e), mode, operation);
    return emit_asm(e, ASM_PURE, text, inst->op == IR_FMA ? "=v,v,v,v" : "=v,v,v",
                    emit_type(e, inst->type), (struct arguments){x, inst->operand_count});
}

static LLVMValueRef convert(struct emitter *e, const struct ir_value *inst, LLVMValueRef x)
{
    /* Otherwise LLVM fuses a product into the conversion, which loses a rounding and the sign of
     * zero. */
    if (inst->type == IR_F16)
        x = emit_opaque(e, x);
    return LLVMBuildFPCast(e->builder, x, emit_type(e, inst->type), "");
}

/* LLVM drops an added zero before a clamp, and takes 0 - x for -x: both give -0 for +0. */
static LLVMValueRef term(struct emitter *e, LLVMValueRef x)
{
    LLVMTypeRef type = LLVMTypeOf(x);
    if (!LLVMIsNull(x))
        return x;
    if (type != emit_type(e, IR_F16))
        return emit_opaque(e, x);
    LLVMValueRef zero = emit_opaque(e, emit_i32(e, 0));
    return LLVMBuildBitCast(e->builder, LLVMBuildTrunc(e->builder, zero, emit_type(e, IR_I16), ""),
                            type, "");
}

static LLVMValueRef operate(struct emitter *e, const struct ir_value *inst, LLVMValueRef *x)
{
    static const LLVMRealPredicate predicates[IR_KIND_COUNT] = {
        [IR_FOEQ] = LLVMRealOEQ, [IR_FONE] = LLVMRealONE, [IR_FOLT] = LLVMRealOLT,
        [IR_FOLE] = LLVMRealOLE, [IR_FOGT] = LLVMRealOGT, [IR_FOGE] = LLVMRealOGE,
        [IR_FORD] = LLVMRealORD, [IR_FUEQ] = LLVMRealUEQ, [IR_FUNE] = LLVMRealUNE,
        [IR_FULT] = LLVMRealULT, [IR_FULE] = LLVMRealULE, [IR_FUGT] = LLVMRealUGT,
        [IR_FUGE] = LLVMRealUGE, [IR_FUNO] = LLVMRealUNO,
    };
    static const char *const to_integral[] = {[IR_NEAREST] = "llvm.roundeven",
                                              [IR_TOWARD_ZERO] = "llvm.trunc",
                                              [IR_DOWN] = "llvm.floor",
                                              [IR_UP] = "llvm.ceil"};
    LLVMTypeRef type = emit_type(e, inst->type);
    struct arguments all = {x, inst->operand_count};
    if (inst->op != IR_FROUND && inst->attr.rounding != IR_NEAREST)
        return directed(e, inst, x);
    switch (inst->op) {
    case IR_FADD: x[0] = term(e, x[0]); return LLVMBuildFAdd(e->builder, x[0], term(e, x[1]), "");
    case IR_FSUB: return LLVMBuildFSub(e->builder, term(e, x[0]), x[1], "");
    case IR_FMUL: return LLVMBuildFMul(e->builder, x[0], x[1], "");
    case IR_FDIV: return LLVMBuildFDiv(e->builder, x[0], x[1], "");
    case IR_FCMP: return LLVMBuildFCmp(e->builder, predicates[inst->attr.kind], x[0], x[1], "");
    case IR_FCONVERT: return convert(e, inst, x[0]);
    case IR_FMA: x[2] = term(e, x[2]); return emit_intrinsic(e, "llvm.fma", type, all);
    case IR_FSQRT: return emit_intrinsic(e, "llvm.sqrt", type, all);
    case IR_FMIN: return emit_intrinsic(e, "llvm.minimumnum", type, all);
    case IR_FMAX: return emit_intrinsic(e, "llvm.maximumnum", type, all);
    default: return emit_intrinsic(e, to_integral[inst->attr.rounding], type, all);
    }
}

static bool is_flushed(const struct ir_value *value)
{
    return value->op == IR_FFLUSH || (value->attr.flags & IR_FTZ && value->op != IR_FCONVERT);
}

LLVMValueRef emit_float_arithmetic(struct emitter *e, const struct ir_value *inst)
{
    bool flushes = inst->attr.flags & IR_FTZ && !mode_flushes(e, inst),
         converts = inst->op == IR_FCONVERT;
    LLVMValueRef x[3] = {0};
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        const struct ir_value *operand = ir_operand(inst, i);
        x[i] = emit_value(e, operand);
        if (flushes && !is_flushed(operand) && (!converts || operand->type == IR_F32))
            x[i] = flush(e, x[i]);
    }
    LLVMValueRef result = operate(e, inst, x);
    return flushes && inst->op != IR_FCMP && (!converts || inst->type == IR_F32) ? flush(e, result)
                                                                                 : result;
}

LLVMValueRef emit_negation(struct emitter *e, const struct ir_value *inst)
{
    return LLVMBuildFNeg(e->builder, emit_operand(e, inst, 0), "");
}

LLVMValueRef emit_float_intrinsic(struct emitter *e, const struct ir_value *inst)
{
    static const char *const names[IR_OP_COUNT] = {
        [IR_FABS] = "llvm.fabs",       [IR_COPYSIGN] = "llvm.copysign",
        [IR_FSCALE] = "llvm.ldexp",    [IR_FEXPONENT] = "llvm.amdgcn.frexp.exp",
        [IR_FTOS] = "llvm.fptosi.sat", [IR_FTOU] = "llvm.fptoui.sat",
    };
    LLVMValueRef x[] = {emit_operand(e, inst, 0), emit_operand(e, inst, inst->operand_count - 1)};
    return emit_intrinsic(e, names[inst->op], emit_type(e, inst->type),
                          (struct arguments){x, inst->operand_count});
}

LLVMValueRef emit_class(struct emitter *e, const struct ir_value *inst)
{
    return is_class(e, emit_operand(e, inst, 0), (unsigned)inst->attr.imm);
}

static LLVMValueRef within_a_turn(struct emitter *e, LLVMValueRef x, bool keeps_sign)
{
    LLVMTypeRef type = LLVMTypeOf(x);
    LLVMValueRef magnitude = emit_intrinsic(e, "llvm.fabs", type, ARGS(x));
    LLVMValueRef fraction = emit_intrinsic(e, "llvm.amdgcn.fract", type, ARGS(magnitude));
    return keeps_sign ? emit_intrinsic(e, "llvm.copysign", type, ARGS(fraction, x)) : fraction;
}

LLVMValueRef emit_approximation(struct emitter *e, const struct ir_value *inst)
{
    static const char *const names[IR_KIND_COUNT] = {
        [IR_RECIPROCAL] = "llvm.amdgcn.rcp",
        [IR_ROOT] = "llvm.amdgcn.sqrt",
        [IR_RECIPROCAL_ROOT] = "llvm.amdgcn.rsq",
        [IR_EXP2] = "llvm.amdgcn.exp2",
        [IR_LOG2] = "llvm.amdgcn.log",
        [IR_SINE] = "llvm.amdgcn.sin",
        [IR_COSINE] = "llvm.amdgcn.cos",
    };
    LLVMTypeRef type = emit_type(e, inst->type);
    LLVMValueRef x = emit_operand(e, inst, 0);
    /* Before RDNA these two take at most 256 turns. */
    if ((inst->attr.kind == IR_SINE || inst->attr.kind == IR_COSINE) && e->target->generation < 10)
        x = within_a_turn(e, x, inst->attr.kind == IR_SINE);
    /* LLVM computes the reciprocal of a constant without flushing. */
    if (ir_is_const(ir_operand(inst, 0)) && inst->type == IR_F32)
        return flush(e, emit_intrinsic(e, names[inst->attr.kind], type, ARGS(flush(e, x))));
    return emit_intrinsic(e, names[inst->attr.kind], type, ARGS(x));
}
