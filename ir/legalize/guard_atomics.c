/* An f32 atomic add on NVIDIA's GPUs flushes subnormals in global memory, and keeps them in shared
 * memory. On AMD's the first depends on the chip, and the second on the kernel's mode. Next to an
 * operand of 2^-100 or more, a subnormal is lost in rounding and no sum can be one, so the native
 * instruction is right. Smaller operands take a compare-and-swap loop.
 *
 * Where there are many, the loop is a routine, and neighbours share one test for the whole wave. */
#include "ir/pass.h"
#include "ir/ssa.h"

enum { MOST_INLINE = 2, LONGEST_RUN = 4, WIDEST_GAP = 16 };

static bool needs_guard(const struct ir_value *inst)
{
    return inst->op == IR_ATOMIC && inst->attr.kind == IR_ATOMIC_FADD && inst->type == IR_F32 &&
           (inst->attr.space != IR_SHARED || inst->block->function->module->flushes_f32);
}

static struct ir_value *is_tiny(struct ir_builder *b, struct ir_value *x)
{
    struct ir_value *test =
        ir_fcmp(b, IR_FOLT, ir_unary(b, IR_FABS, x), ir_float(b, IR_F32, 0x1p-100));
    test->attr.flags = IR_FTZ; /* which changes nothing here, in either mode */
    return test;
}

static struct ir_value *sum_at(struct ir_builder *b, struct ir_place place, struct ir_value *old,
                               struct ir_value *x)
{
    struct ir_value *sum = ir_binary(b, IR_FADD, old, x);
    sum->attr.flags = place.space == IR_SHARED ? 0 : IR_FTZ;
    if (place.space != IR_GENERIC)
        return sum;
    struct ir_value *is_shared = ir_in_window(b, place.address, IR_SHARED);
    return ir_select(b, is_shared, ir_binary(b, IR_FADD, old, x), sum);
}

static struct ir_value *add_by_loop(struct ir_builder *b, const struct ir_value *atomic)
{
    struct ir_place place = {atomic->attr.space, ir_operand(atomic, 0), atomic->attr.imm};
    struct ir_update update = ir_begin_update(b, place, IR_I32, atomic->attr.scope);
    struct ir_value *old = ir_bitcast(b, update.old, IR_F32);
    struct ir_value *sum = ir_as_int(b, sum_at(b, place, old, ir_operand(atomic, 1)));
    /* Many threads may add zero, and need not fight over it. */
    if (atomic->attr.order == IR_RELAXED)
        ir_break_if(b, &update.loop, ir_icmp(b, IR_EQ, sum, update.old));
    ir_end_update(b, &update, sum, atomic->attr.order, atomic->attr.scope);
    return old;
}

static void add_natively(struct ir_builder *b, const struct ir_value *atomic, uint32_t old)
{
    struct ir_value *native = ir_clone(b->function, atomic);
    ir_insert(b->block, NULL, native);
    if (atomic->uses)
        ir_set(b, old, native);
}

static void guard_in_place(struct ir_value *atomic)
{
    struct ir_builder builder = ir_builder_before(atomic), *b = &builder;
    uint32_t old = ir_add_mutable(b->function, IR_F32, NULL);
    struct ir_if choice = ir_begin_if(b, is_tiny(b, ir_operand(atomic, 1)));
    ir_set(b, old, add_by_loop(b, atomic));
    ir_begin_else(b, &choice);
    add_natively(b, atomic, old);
    ir_end_if(b, &choice);
    ir_replace(atomic, ir_get(b, old));
}

/* It takes the address and the operand. */
static struct ir_function *routine_for(const struct ir_value *atomic)
{
    struct ir_module *module = atomic->block->function->module;
    const struct ir_attributes *attr = &atomic->attr;
    bool is_used = atomic->uses;
    struct ir_function *routine =
        ir_routine(module, arena_printf(module->arena, "add_f32_%d_%d_%d_%d", attr->space,
                                        attr->order, attr->scope, is_used));
    if (routine->entry->first)
        return routine;
    struct ir_builder b = ir_builder_at_end(routine->entry);
    struct ir_place place = {attr->space, ir_add_parameter(routine, ir_address_type(attr->space))};
    struct ir_value *old =
        ir_ordered(ir_atomic(&b, IR_ATOMIC_FADD, place, ir_add_parameter(routine, IR_F32), NULL),
                   attr->order, attr->scope);
    if (is_used)
        VEC_PUSH(module->arena, &routine->results, IR_F32);
    ir_emit(&b, IR_RETURN, IR_VOID, is_used, &old);
    guard_in_place(old);
    ir_build_ssa(routine);
    return routine;
}

static void add_by_routine(struct ir_builder *b, const struct ir_value *atomic, uint32_t old)
{
    struct ir_value *arguments[] = {
        ir_add_imm(b, ir_operand(atomic, 0), (uint64_t)atomic->attr.imm), ir_operand(atomic, 1)};
    struct ir_value *call = ir_call(b, routine_for(atomic), arguments);
    if (atomic->uses)
        ir_set(b, old, call->parts);
}

/* Only the last of the run has a result that is used. */
static void guard_together(struct ir_value *const *run, uint32_t count, unsigned wave_size)
{
    struct ir_value *last = run[count - 1];
    struct ir_builder builder = ir_builder_before(last), *b = &builder;
    struct ir_value *lanes = ir_const(b, ir_int_type(wave_size), 0);
    for (uint32_t i = 0; i < count; i++)
        lanes =
            ir_or(b, lanes,
                  ir_convert(b, IR_WAVE_BALLOT, is_tiny(b, ir_operand(run[i], 1)), lanes->type));
    uint32_t old = ir_add_mutable(b->function, IR_F32, NULL);
    struct ir_value *any = ir_icmp_imm(b, IR_NE, lanes, 0);
    struct ir_if choice = ir_begin_if(b, any);
    any->block->last->attr.flags = IR_RARE;
    for (uint32_t i = 0; i < count; i++)
        add_by_routine(b, run[i], old);
    ir_begin_else(b, &choice);
    for (uint32_t i = 0; i < count; i++)
        add_natively(b, run[i], old);
    ir_end_if(b, &choice);
    for (uint32_t i = 0; i < count; i++)
        ir_replace(run[i], ir_get(b, old));
}

static bool can_move_to(const struct ir_value *atomic, const struct ir_value *later)
{
    const struct ir_value *inst = atomic->next;
    for (unsigned gap = 0; gap < WIDEST_GAP && ir_is(inst, OP_PURE); gap++)
        inst = inst->next;
    return inst == later && !atomic->uses;
}

static void guard_in_runs(ir_value_list atomics, unsigned wave_size)
{
    for (uint32_t end = atomics.count, first; end; end = first) {
        first = end - 1;
        while (first && end - first < LONGEST_RUN &&
               can_move_to(atomics.items[first - 1], atomics.items[first]))
            first--;
        guard_together(&atomics.items[first], end - first, wave_size);
    }
}

bool ir_guard_atomics(struct ir_function *kernel, struct ir_pass_context *context)
{
    bool changed = false;
    /* From the last, to leave out the routines that this adds. */
    for (uint32_t i = kernel->module->functions.count; i--;) {
        struct ir_function *fn = kernel->module->functions.items[i];
        ir_value_list atomics = ir_collect(context->scratch, fn, needs_guard);
        if (!atomics.count)
            continue;
        if (atomics.count > MOST_INLINE) {
            guard_in_runs(atomics, context->options->target->wave_size);
        } else {
            while (atomics.count)
                guard_in_place(VEC_POP(&atomics));
        }
        ir_build_ssa(fn);
        changed = true;
    }
    return changed;
}
