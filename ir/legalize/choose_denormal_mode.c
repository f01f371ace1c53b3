/* Chooses the mode for f32 subnormals in which a kernel runs, by what its operations would cost in
 * each. In the mode that keeps them, an operation with IR_FTZ flushes its operands and its result,
 * or switches the mode. In the mode that flushes, one without IR_FTZ switches the mode for itself,
 * so each that cannot tell the difference gets the flag. */
#include "ir/analysis/subnormals.h"
#include "ir/pass.h"

/* In machine instructions. */
enum { FLUSH_COST = 3, SWITCH_COST = 3, DETOUR_COST = 12 };

struct tally {
    uint64_t keeping, flushing;
    bool must_keep;
    ir_value_list indifferent;
};

static bool takes_ftz(const struct ir_value *inst)
{
    return inst->op != IR_FSCALE && inst->op != IR_FEXPONENT;
}

static void weigh_arithmetic(struct arena *arena, struct tally *tally, struct bitset subnormals,
                             struct ir_value *inst)
{
    unsigned flushes = ir_count_flushes(subnormals, inst);
    if (inst->attr.flags & IR_FTZ)
        tally->keeping += FLUSH_COST * (ir_switches_by_itself(inst) ? flushes > 0 : flushes);
    else if (!flushes && takes_ftz(inst))
        VEC_PUSH(arena, &tally->indifferent, inst);
    else
        tally->flushing += ir_switches_by_itself(inst) ? SWITCH_COST : DETOUR_COST;
}

/* LLVM adds bfloat16 in f32, where we cannot switch the mode. ir_guard_atomics sees to the rest. */
static void weigh_atomic(struct tally *tally, const struct ir_value *atomic)
{
    tally->must_keep |= atomic->attr.kind == IR_ATOMIC_BFADD;
    if (atomic->attr.kind == IR_ATOMIC_FADD && atomic->type == IR_F32 &&
        atomic->attr.space != IR_GLOBAL)
        tally->flushing += DETOUR_COST;
}

static void weigh(struct arena *arena, struct tally *tally, const struct ir_function *fn)
{
    struct bitset subnormals = ir_find_subnormals(arena, fn);
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block) {
            if (ir_obeys_denormal_mode(inst))
                weigh_arithmetic(arena, tally, subnormals, inst);
            else if (inst->op == IR_FFLUSH && inst->type == IR_F32)
                tally->keeping += FLUSH_COST - 1;
            else if (inst->op == IR_ATOMIC)
                weigh_atomic(tally, inst);
            else if (inst->op == IR_WAVE_MATRIX)
                tally->must_keep |= ir_product_needs_subnormals(subnormals, inst);
        }
    }
}

bool ir_choose_denormal_mode(struct ir_function *fn, struct ir_pass_context *context)
{
    struct tally tally = {0};
    VEC_EACH (each, &fn->module->functions)
        weigh(context->scratch, &tally, *each);
    if (tally.must_keep || tally.flushing >= tally.keeping)
        return false;
    fn->module->flushes_f32 = true;
    VEC_EACH (inst, &tally.indifferent)
        (*inst)->attr.flags |= IR_FTZ;
    return true;
}
