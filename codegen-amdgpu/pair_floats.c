/* Makes one packed instruction of two f32 operations that stand close together. LLVM's vectoriser
 * would reorder the whole block, and so undo ir/regalloc.
 *
 * A packed operand is one value twice, or two neighbouring registers. So each value has at most one
 * mate, and operations are paired only if that takes no move. */
#include "codegen-amdgpu/emit.h"

#include <llvm-c/DebugInfo.h>

enum { WINDOW = 24, REFUSED = -16 };

struct seat {
    LLVMValueRef mate;
    bool is_upper;
};

struct pairing {
    struct emitter *e;
    struct map seats;          /* by value */
    LLVMValueRef open[WINDOW]; /* the latest unpaired operations that nothing has used yet */
    unsigned next;
    int least_rating; /* pairs that share or already have their operands go first */
    unsigned fma_id, dpp_id, abs_id;
};

static bool calls(LLVMValueRef value, unsigned intrinsic)
{
    return LLVMIsAIntrinsicInst(value) &&
           LLVMGetIntrinsicID(LLVMGetCalledValue(value)) == intrinsic;
}

static LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : 0;
}

/* Zero for an instruction that has no packed form. */
static unsigned count_inputs(const struct pairing *p, LLVMValueRef inst)
{
    LLVMOpcode opcode = opcode_of(inst);
    if (LLVMTypeOf(inst) != emit_type(p->e, IR_F32))
        return 0;
    return opcode == LLVMFAdd || opcode == LLVMFSub || opcode == LLVMFMul ? 2
           : calls(inst, p->fma_id)                                       ? 3
                                                                          : 0;
}

/* The value in whose register it lives. */
static LLVMValueRef holder(LLVMValueRef value)
{
    return opcode_of(value) == LLVMBitCast ? LLVMGetOperand(value, 0) : value;
}

static bool is_element(LLVMValueRef value)
{
    return opcode_of(value) == LLVMExtractElement;
}

static uint64_t place_in_vector(LLVMValueRef inst)
{
    return LLVMConstIntGetZExtValue(LLVMGetOperand(inst, is_element(inst) ? 1 : 2));
}

static bool are_mates(const struct pairing *p, LLVMValueRef a, LLVMValueRef b)
{
    if (is_element(a) && is_element(b))
        return LLVMGetOperand(a, 0) == LLVMGetOperand(b, 0) &&
               (place_in_vector(a) ^ place_in_vector(b)) == 1;
    const struct seat *seat = map_get_pointer(&p->seats, a);
    return seat && seat->mate == b;
}

static bool is_upper(const struct pairing *p, LLVMValueRef value)
{
    const struct seat *seat = map_get_pointer(&p->seats, value);
    return is_element(value) ? place_in_vector(value) % 2 : seat && seat->is_upper;
}

static bool is_free(const struct pairing *p, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) && !is_element(value) && !map_get_pointer(&p->seats, value);
}

/* An unpacked instruction takes these in at no cost. */
static bool is_modifier(const struct pairing *p, LLVMValueRef value)
{
    return opcode_of(value) == LLVMFNeg || opcode_of(value) == LLVMFPExt ||
           calls(value, p->abs_id) || calls(value, p->dpp_id);
}

static bool are_negated(LLVMValueRef a, LLVMValueRef b)
{
    return opcode_of(a) == LLVMFNeg && opcode_of(b) == LLVMFNeg;
}

static LLVMValueRef input(LLVMValueRef inst, LLVMValueRef other, unsigned index)
{
    LLVMValueRef value = LLVMGetOperand(inst, index);
    return are_negated(value, LLVMGetOperand(other, index)) ? LLVMGetOperand(value, 0) : value;
}

static int rate_inputs(const struct pairing *p, LLVMValueRef a, LLVMValueRef b)
{
    if (is_modifier(p, a) || is_modifier(p, b))
        return REFUSED;
    return are_mates(p, a, b) ? 2 : a == b ? 1 : is_free(p, a) && is_free(p, b) ? 0 : REFUSED;
}

static int rate(const struct pairing *p, LLVMValueRef a, LLVMValueRef b)
{
    int sum = opcode_of(a) == opcode_of(b) ? 0 : REFUSED;
    for (unsigned i = 0; sum >= 0 && i < count_inputs(p, a); i++)
        sum += rate_inputs(p, holder(input(a, b, i)), holder(input(b, a, i)));
    return sum;
}

static void seat(struct pairing *p, LLVMValueRef value, struct seat seat)
{
    map_put_pointer(p->e->arena, &p->seats, value, arena_copy(p->e->arena, &seat, sizeof seat));
}

static LLVMValueRef pack_input(struct pairing *p, LLVMValueRef lower, LLVMValueRef upper,
                               unsigned index)
{
    struct emitter *e = p->e;
    LLVMValueRef a = input(lower, upper, index), b = input(upper, lower, index);
    if (holder(a) != holder(b) && is_free(p, holder(a))) {
        seat(p, holder(a), (struct seat){holder(b), false});
        seat(p, holder(b), (struct seat){holder(a), true});
    }
    LLVMValueRef pair = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(a), 2));
    pair = LLVMBuildInsertElement(e->builder, pair, a, emit_i32(e, 0), "");
    pair = LLVMBuildInsertElement(e->builder, pair, b, emit_i32(e, 1), "");
    return a == LLVMGetOperand(lower, index) ? pair : LLVMBuildFNeg(e->builder, pair, "");
}

/* Whether it can wait for its one user, which is being packed. */
static bool can_follow(const struct pairing *p, LLVMValueRef value)
{
    return count_inputs(p, value) && is_free(p, value) && !LLVMGetNextUse(LLVMGetFirstUse(value)) &&
           LLVMGetInstructionParent(value) == LLVMGetInsertBlock(p->e->builder);
}

static void pack(struct pairing *p, LLVMValueRef lower, LLVMValueRef upper)
{
    struct emitter *e = p->e;
    LLVMValueRef x[3] = {0}, halves[] = {lower, upper};
    unsigned count = count_inputs(p, lower);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef a = LLVMGetOperand(lower, i), b = LLVMGetOperand(upper, i);
        if (can_follow(p, a) && can_follow(p, b) && a != b && rate(p, a, b) >= 0)
            pack(p, a, b);
        x[i] = pack_input(p, lower, upper, i);
    }
    LLVMValueRef result =
        count == 3 ? emit_intrinsic(e, "llvm.fma", LLVMTypeOf(x[0]), (struct arguments){x, 3})
                   : LLVMBuildBinOp(e->builder, opcode_of(lower), x[0], x[1], "");
    for (unsigned i = 0; i < 2; i++)
        LLVMReplaceAllUsesWith(halves[i],
                               LLVMBuildExtractElement(e->builder, result, emit_i32(e, i), ""));
    LLVMInstructionEraseFromParent(lower);
    LLVMInstructionEraseFromParent(upper);
}

static bool goes_above(const struct pairing *p, LLVMValueRef inst, LLVMValueRef other)
{
    for (unsigned i = 0; i < count_inputs(p, inst); i++) {
        LLVMValueRef value = holder(input(inst, other, i));
        if (are_mates(p, value, holder(input(other, inst, i))))
            return is_upper(p, value);
    }
    return false;
}

static void pair_or_open(struct pairing *p, LLVMValueRef inst)
{
    LLVMValueRef *best = NULL;
    int best_rating = p->least_rating - 1;
    for (unsigned age = 1; age <= WINDOW; age++) {
        LLVMValueRef *other = &p->open[(p->next + WINDOW - age) % WINDOW];
        int rating = *other ? rate(p, *other, inst) : REFUSED;
        if (rating > best_rating)
            best = other, best_rating = rating;
    }
    if (!best) {
        p->open[p->next] = inst;
        p->next = (p->next + 1) % WINDOW;
        return;
    }
    LLVMPositionBuilderBefore(p->e->builder, inst);
    LLVMSetCurrentDebugLocation2(p->e->builder, LLVMInstructionGetDebugLoc(inst));
    bool is_above = goes_above(p, *best, inst);
    pack(p, is_above ? inst : *best, is_above ? *best : inst);
    *best = NULL;
}

/* The pair stands where its later half stood, which is too late for the earlier half's users. */
static void close_operands(struct pairing *p, LLVMValueRef inst)
{
    for (int i = 0; i < LLVMGetNumOperands(inst); i++) {
        LLVMValueRef operand = LLVMGetOperand(inst, (unsigned)i);
        for (unsigned j = 0; j < WINDOW; j++)
            p->open[j] = p->open[j] == operand ? NULL : p->open[j];
    }
}

static void pair_in_block(struct pairing *p, LLVMBasicBlockRef block)
{
    memset(p->open, 0, sizeof p->open);
    for (LLVMValueRef inst = LLVMGetFirstInstruction(block), next; inst; inst = next) {
        next = LLVMGetNextInstruction(inst);
        close_operands(p, inst);
        if (count_inputs(p, inst) && is_free(p, inst))
            pair_or_open(p, inst);
    }
}

static unsigned intrinsic(const char *name)
{
    return LLVMLookupIntrinsicID(name, strlen(name));
}

void pair_floats(struct emitter *e)
{
    struct pairing p = {e, .fma_id = intrinsic("llvm.fma"), intrinsic("llvm.amdgcn.update.dpp"),
                        intrinsic("llvm.fabs")};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(e->function.llvm); block;
         block = LLVMGetNextBasicBlock(block))
        for (p.least_rating = 1; p.least_rating >= 0; p.least_rating--)
            pair_in_block(&p, block);
}
