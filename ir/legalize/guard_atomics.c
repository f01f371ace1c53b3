/* An f32 atomic add to global memory flushes subnormals on NVIDIA's GPUs, and on most of AMD's it
 * does not. Next to an operand of 2^-100 or more, a subnormal is lost in rounding and no sum can be
 * one, so the native instruction is right. Smaller operands take a compare-and-swap loop. */
#include "ir/pass.h"
#include "ir/ssa.h"

static bool may_flush(const struct ir_value *inst)
{
    return inst->op == IR_ATOMIC && inst->attr.kind == IR_ATOMIC_FADD && inst->type == IR_F32 &&
           inst->attr.space != IR_SHARED;
}

static struct ir_value *add_by_loop(struct ir_builder *b, const struct ir_value *atomic)
{
    struct ir_place place = {IR_GLOBAL, ir_operand(atomic, 0), atomic->attr.imm};
    struct ir_update update = ir_begin_update(b, place, IR_I32, atomic->attr.scope);
    struct ir_value *sum = ir_unary(b, IR_FFLUSH, ir_bitcast(b, update.old, IR_F32));
    sum = ir_binary(b, IR_FADD, sum, ir_unary(b, IR_FFLUSH, ir_operand(atomic, 1)));
    sum = ir_as_int(b, ir_unary(b, IR_FFLUSH, sum));
    /* Many threads may add zero, and need not fight over it. */
    if (atomic->attr.order == IR_RELAXED)
        ir_break_if(b, &update.loop, ir_icmp(b, IR_EQ, sum, update.old));
    ir_end_update(b, &update, sum, atomic->attr.order, atomic->attr.scope);
    return ir_bitcast(b, update.old, IR_F32);
}

static void guard(struct ir_value *atomic)
{
    struct ir_builder builder = ir_builder_before(atomic), *b = &builder;
    struct ir_value *is_tiny = ir_fcmp(b, IR_FOLT, ir_unary(b, IR_FABS, ir_operand(atomic, 1)),
                                       ir_float(b, IR_F32, 0x1p-100));
    if (atomic->attr.space == IR_GENERIC)
        is_tiny = ir_and(b, is_tiny, ir_not(b, ir_in_window(b, ir_operand(atomic, 0), IR_SHARED)));
    uint32_t old = ir_add_mutable(b->function, IR_F32, NULL);
    struct ir_if choice = ir_begin_if(b, is_tiny);
    ir_set(b, old, add_by_loop(b, atomic));
    ir_begin_else(b, &choice);
    struct ir_value *native = ir_clone(b->function, atomic);
    ir_insert(b->block, NULL, native);
    if (atomic->uses)
        ir_set(b, old, native);
    ir_end_if(b, &choice);
    ir_replace(atomic, ir_get(b, old));
}

bool ir_guard_atomics(struct ir_function *fn, struct ir_pass_context *context)
{
    ir_value_list atomics = ir_collect(context->scratch, fn, may_flush);
    for (uint32_t i = atomics.count; i--;)
        guard(atomics.items[i]);
    if (atomics.count)
        ir_build_ssa(fn);
    return atomics.count;
}
