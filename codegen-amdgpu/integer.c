/* Integer arithmetic, logic and casts. Nothing here may give LLVM a poison value. */
#include "codegen-amdgpu/emit.h"
#include "codegen-amdgpu/repairs/faults.h"
#include "ir/analysis/bits.h"

static const LLVMOpcode opcodes[IR_OP_COUNT] = {
    [IR_ADD] = LLVMAdd,     [IR_SUB] = LLVMSub,         [IR_MUL] = LLVMMul,
    [IR_UDIV] = LLVMUDiv,   [IR_SDIV] = LLVMSDiv,       [IR_UREM] = LLVMURem,
    [IR_SREM] = LLVMSRem,   [IR_AND] = LLVMAnd,         [IR_OR] = LLVMOr,
    [IR_XOR] = LLVMXor,     [IR_SHL] = LLVMShl,         [IR_LSHR] = LLVMLShr,
    [IR_ASHR] = LLVMAShr,   [IR_ZEXT] = LLVMZExt,       [IR_SEXT] = LLVMSExt,
    [IR_TRUNC] = LLVMTrunc, [IR_BITCAST] = LLVMBitCast, [IR_STOF] = LLVMSIToFP,
    [IR_UTOF] = LLVMUIToFP,
};

static bool is_with(const struct ir_value *value, enum ir_op op, int64_t constant)
{
    return value->op == op && ir_is_const_of(ir_operand(value, 1), constant);
}

/* The word whose bytes' signs this product spreads over them, or NULL. */
static const struct ir_value *source_of_signs(const struct ir_value *inst)
{
    if (inst->type != IR_I32 || !is_with(inst, IR_MUL, 0xff))
        return NULL;
    const struct ir_value *bits = ir_operand(inst, 0);
    return is_with(bits, IR_AND, 0x01010101) && is_with(ir_operand(bits, 0), IR_LSHR, 7)
               ? ir_operand(ir_operand(bits, 0), 0)
               : NULL;
}

/* The selectors 8 to 11 of v_perm_b32 repeat the signs of bytes 1, 3, 5 and 7. */
static LLVMValueRef spread_signs(struct emitter *e, LLVMValueRef word)
{
    LLVMValueRef shifted = LLVMBuildShl(e->builder, word, emit_i32(e, 8), "");
    return emit_intrinsic(e, "llvm.amdgcn.perm", LLVMTypeOf(word),
                          ARGS(shifted, word, emit_opaque(e, emit_i32(e, 0x090b080a))));
}

LLVMValueRef emit_binary(struct emitter *e, const struct ir_value *inst)
{
    if (source_of_signs(inst))
        return spread_signs(e, emit_value(e, source_of_signs(inst)));
    LLVMValueRef x[2];
    for (unsigned i = 0; i < 2; i++) {
        const struct ir_value *operand = ir_operand(inst, i);
        x[i] = emit_value(e, operand);
        /* LLVM takes a thread's index under any mask of high bits for uniform. */
        if (inst->op == IR_AND && operand->op == IR_SPECIAL && operand->attr.kind == IR_THREAD_ID &&
            !ir_is_const(ir_operand(inst, !i)) && is_repaired(REPAIR_masked_index))
            x[i] = emit_opaque(e, x[i]);
    }
    return LLVMBuildBinOp(e->builder, opcodes[inst->op], x[0], x[1], "");
}

/* A division by zero is undefined for LLVM, so it would drop other tests of the divisor. PTX leaves
 * only the result open. A mask keeps what is known of the divisor's size. */
static LLVMValueRef hide_divisor(struct emitter *e, const struct ir_value *divisor, LLVMValueRef y)
{
    if (ir_is_const(divisor) ||
        (divisor->op == IR_SHL && ir_is_const_of(ir_operand(divisor, 0), 1)))
        return y;
    uint64_t mask = UINT64_MAX >> __builtin_clzll(ir_known_bits(divisor).largest | 1);
    y = emit_opaque(e, y);
    return mask >> 22 ? y
                      : LLVMBuildAnd(e->builder, y, LLVMConstInt(LLVMTypeOf(y), mask, false), "");
}

/* LLVM divides in a narrower type, or in f32, where it knows enough of the operands. It does so up
 * to 24 bits, but the f32 quotient is exact only up to 22, and the narrower type may overflow. */
LLVMValueRef emit_division(struct emitter *e, const struct ir_value *inst)
{
    const struct ir_value *divisor = ir_operand(inst, 1);
    LLVMTypeRef type = emit_type(e, inst->type);
    if (ir_is_const_of(divisor, 0))
        return LLVMConstAllOnes(type);
    LLVMValueRef x = emit_operand(e, inst, 0), y = emit_value(e, divisor);
    uint64_t largest = ir_known_bits(ir_operand(inst, 0)).largest | ir_known_bits(divisor).largest;
    bool is_unsigned = inst->op == IR_UDIV || inst->op == IR_UREM;
    /* An overflow would be poison. */
    if (!is_unsigned && ir_is_const_of(divisor, -1))
        return inst->op == IR_SDIV ? LLVMBuildNeg(e->builder, x, "") : LLVMConstNull(type);
    if (inst->type == IR_I64 && is_unsigned && largest <= UINT32_MAX) {
        x = LLVMBuildTrunc(e->builder, x, emit_type(e, IR_I32), "");
        y = LLVMBuildTrunc(e->builder, y, emit_type(e, IR_I32), "");
    }
    bool is_multiplication = ir_is_const(divisor) && LLVMTypeOf(x) != emit_type(e, IR_I64);
    if (largest >> 22 && !is_multiplication && is_repaired(REPAIR_narrow_division))
        x = emit_opaque(e, x);
    y = hide_divisor(e, divisor, y);
    return LLVMBuildZExtOrBitCast(
        e->builder, LLVMBuildBinOp(e->builder, opcodes[inst->op], x, y, ""), type, "");
}

LLVMValueRef emit_shift(struct emitter *e, const struct ir_value *inst)
{
    unsigned mask = ir_type_bits(inst->type) - 1;
    LLVMValueRef count = emit_operand(e, inst, 1);
    if (ir_known_bits(ir_operand(inst, 1)).largest > mask)
        count = LLVMBuildAnd(e->builder, count, emit_i32(e, mask), "");
    count = LLVMBuildIntCast2(e->builder, count, emit_type(e, inst->type), false, "");
    return LLVMBuildBinOp(e->builder, opcodes[inst->op], emit_operand(e, inst, 0), count, "");
}

static LLVMValueRef low_word(struct emitter *e, LLVMValueRef x)
{
    return LLVMBuildAnd(e->builder, x, LLVMConstInt(LLVMTypeOf(x), UINT32_MAX, false), "");
}

static LLVMValueRef high_word(struct emitter *e, LLVMValueRef x)
{
    return LLVMBuildLShr(e->builder, x, LLVMConstInt(LLVMTypeOf(x), 32, false), "");
}

static LLVMValueRef multiply_add(struct emitter *e, LLVMValueRef x, LLVMValueRef y, LLVMValueRef z)
{
    return LLVMBuildAdd(e->builder, LLVMBuildMul(e->builder, x, y, ""), z, "");
}

static LLVMValueRef if_negative(struct emitter *e, LLVMValueRef sign, LLVMValueRef x)
{
    LLVMValueRef mask = LLVMBuildAShr(e->builder, sign, LLVMConstInt(LLVMTypeOf(x), 63, false), "");
    return LLVMBuildAnd(e->builder, mask, x, "");
}

/* In 128 bits, LLVM loses the carry from a uniform half into one that varies. */
static LLVMValueRef high_product_by_words(struct emitter *e, LLVMValueRef x, LLVMValueRef y,
                                          bool is_signed)
{
    LLVMValueRef lowest = LLVMBuildMul(e->builder, low_word(e, x), low_word(e, y), "");
    LLVMValueRef first = multiply_add(e, high_word(e, x), low_word(e, y), high_word(e, lowest));
    LLVMValueRef second = multiply_add(e, low_word(e, x), high_word(e, y), low_word(e, first));
    LLVMValueRef carried = LLVMBuildAdd(e->builder, high_word(e, first), high_word(e, second), "");
    LLVMValueRef high = multiply_add(e, high_word(e, x), high_word(e, y), carried);
    if (!is_signed)
        return high;
    high = LLVMBuildSub(e->builder, high, if_negative(e, x, y), "");
    return LLVMBuildSub(e->builder, high, if_negative(e, y, x), "");
}

LLVMValueRef emit_high_product(struct emitter *e, const struct ir_value *inst)
{
    unsigned bits = ir_type_bits(inst->type);
    if (bits == 64 && is_repaired(REPAIR_high_product))
        return high_product_by_words(e, emit_operand(e, inst, 0), emit_operand(e, inst, 1),
                                     inst->op == IR_SMULHI);
    LLVMTypeRef wide = LLVMIntTypeInContext(e->context, 2 * bits);
    LLVMValueRef x =
        LLVMBuildIntCast2(e->builder, emit_operand(e, inst, 0), wide, inst->op == IR_SMULHI, "");
    LLVMValueRef y =
        LLVMBuildIntCast2(e->builder, emit_operand(e, inst, 1), wide, inst->op == IR_SMULHI, "");
    LLVMValueRef high = LLVMBuildLShr(e->builder, LLVMBuildMul(e->builder, x, y, ""),
                                      LLVMConstInt(wide, bits, false), "");
    return LLVMBuildTrunc(e->builder, high, emit_type(e, inst->type), "");
}

LLVMValueRef emit_integer_intrinsic(struct emitter *e, const struct ir_value *inst)
{
    static const char *const names[IR_OP_COUNT] = {
        [IR_UMIN] = "llvm.umin",
        [IR_UMAX] = "llvm.umax",
        [IR_SMIN] = "llvm.smin",
        [IR_SMAX] = "llvm.smax",
        [IR_POPCOUNT] = "llvm.ctpop",
        [IR_CLZ] = "llvm.ctlz",
        [IR_CTZ] = "llvm.cttz",
        [IR_REVERSE] = "llvm.bitreverse",
        [IR_PERMUTE] = "llvm.amdgcn.perm",
    };
    LLVMValueRef operands[3];
    unsigned count = 0;
    for (; count < inst->operand_count; count++)
        operands[count] = emit_operand(e, inst, count);
    if (inst->op == IR_CLZ || inst->op == IR_CTZ)
        operands[count++] = emit_bool(e, false); /* zero is a valid operand */
    return emit_intrinsic(e, names[inst->op], emit_type(e, inst->type),
                          (struct arguments){operands, count});
}

LLVMValueRef emit_funnel(struct emitter *e, const struct ir_value *inst)
{
    return emit_intrinsic(
        e, "llvm.fshr", emit_type(e, IR_I32),
        ARGS(emit_operand(e, inst, 0), emit_operand(e, inst, 1), emit_operand(e, inst, 2)));
}

static LLVMValueRef byte_of(struct emitter *e, LLVMValueRef word, unsigned index, bool is_signed)
{
    word = LLVMBuildShl(e->builder, word, emit_i32(e, 24 - 8 * index), "");
    return LLVMBuildBinOp(e->builder, is_signed ? LLVMAShr : LLVMLShr, word, emit_i32(e, 24), "");
}

LLVMValueRef emit_dot4(struct emitter *e, const struct ir_value *inst)
{
    LLVMTypeRef type = emit_type(e, IR_I32);
    LLVMValueRef x = emit_operand(e, inst, 0), y = emit_operand(e, inst, 1),
                 sum = emit_operand(e, inst, 2), clamps = emit_bool(e, false);
    bool x_is_signed = inst->attr.imm & 1, y_is_signed = inst->attr.imm & 2;
    if (x_is_signed == y_is_signed &&
        target_has(e, x_is_signed ? HAS_SIGNED_DOT : HAS_UNSIGNED_DOT))
        return emit_intrinsic(e, x_is_signed ? "llvm.amdgcn.sdot4" : "llvm.amdgcn.udot4", type,
                              ARGS(x, y, sum, clamps));
    if (target_has(e, HAS_MIXED_DOT))
        return emit_intrinsic(
            e, "llvm.amdgcn.sudot4", type,
            ARGS(emit_bool(e, x_is_signed), x, emit_bool(e, y_is_signed), y, sum, clamps));
    for (unsigned i = 0; i < 4; i++) {
        LLVMValueRef factor = byte_of(e, x, i, x_is_signed);
        sum = LLVMBuildAdd(e->builder,
                           LLVMBuildMul(e->builder, factor, byte_of(e, y, i, y_is_signed), ""), sum,
                           "");
    }
    return sum;
}

/* LLVM would make a shift of this test of a bit, and then need another comparison for the vote. */
static bool is_vote_on_bit(const struct ir_value *inst)
{
    const struct ir_value *x = ir_operand(inst, 0);
    if (x->type != IR_I32 || (x->op != IR_AND && x->op != IR_ASHR))
        return false;
    IR_EACH_USE (use, inst) {
        if (use->user->op == IR_WAVE_BALLOT)
            return true;
    }
    return false;
}

LLVMValueRef emit_icmp(struct emitter *e, const struct ir_value *inst)
{
    static const LLVMIntPredicate predicates[IR_KIND_COUNT] = {
        [IR_EQ] = LLVMIntEQ,   [IR_NE] = LLVMIntNE,   [IR_ULT] = LLVMIntULT, [IR_ULE] = LLVMIntULE,
        [IR_UGT] = LLVMIntUGT, [IR_UGE] = LLVMIntUGE, [IR_SLT] = LLVMIntSLT, [IR_SLE] = LLVMIntSLE,
        [IR_SGT] = LLVMIntSGT, [IR_SGE] = LLVMIntSGE,
    };
    LLVMValueRef x = emit_operand(e, inst, 0);
    return LLVMBuildICmp(e->builder, predicates[inst->attr.kind],
                         is_vote_on_bit(inst) ? emit_opaque(e, x) : x, emit_operand(e, inst, 1),
                         "");
}

/* LLVM makes a minimum of a float that a comparison of it chooses, which loses the sign of a zero
 * and flushes. */
LLVMValueRef emit_select(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef condition = emit_operand(e, inst, 0), arms[2];
    for (unsigned i = 0; i < 2; i++) {
        arms[i] = emit_operand(e, inst, i + 1);
        if (LLVMIsAFCmpInst(condition) && !LLVMIsConstant(arms[i]) &&
            is_repaired(REPAIR_chosen_minimum) &&
            (arms[i] == LLVMGetOperand(condition, 0) || arms[i] == LLVMGetOperand(condition, 1)))
            arms[i] = emit_opaque(e, arms[i]);
    }
    return LLVMBuildSelect(e->builder, condition, arms[0], arms[1], "");
}

LLVMValueRef emit_cast(struct emitter *e, const struct ir_value *inst)
{
    return LLVMBuildCast(e->builder, opcodes[inst->op], emit_operand(e, inst, 0),
                         emit_type(e, inst->type), "");
}

LLVMValueRef emit_pack(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef pair = LLVMGetPoison(LLVMVectorType(emit_type(e, ir_operand(inst, 0)->type), 2));
    for (unsigned i = 0; i < 2; i++)
        pair =
            LLVMBuildInsertElement(e->builder, pair, emit_operand(e, inst, i), emit_i32(e, i), "");
    return LLVMBuildBitCast(e->builder, pair, emit_type(e, inst->type), "");
}
