/* Shortens live ranges in a kernel whose vector registers would cost it occupancy.
 *
 * A value sinks to the blocks that use it. One that is cheap, and whose operands are live there
 * anyway, is computed again in each of them. LLVM then assigns the physical registers. */
#include "ir/analysis/uniformity.h"
#include "ir/regalloc/liveness.h"

struct allocation {
    struct arena *arena;
    struct ir_function *fn;
    struct ir_uniformity uniformity;
    struct ir_dominators dom;
    struct ir_loops loops;
    struct ir_liveness liveness;
    uint32_t *pressure;    /* by block id: the most vector registers that are live at once */
    uint32_t known_values; /* copies have higher ids */
};

/* Uniform values and lane masks live in scalar registers. */
static unsigned vector_registers(const struct allocation *a, const struct ir_value *value)
{
    bool is_vector = ir_needs_register(value) && value->type != IR_I1 &&
                     (value->id >= a->known_values || !ir_is_uniform(&a->uniformity, value));
    return is_vector ? (ir_type_bits(value->type) + 31) / 32 : 0;
}

static uint32_t block_pressure(const struct allocation *a, const struct ir_block *block,
                               uint32_t *live_in_block)
{
    uint32_t mark = block->id + 1, now = 0;
    VEC_EACH (value, &a->liveness.live_out[block->id]) {
        live_in_block[(*value)->id] = mark;
        now += vector_registers(a, *value);
    }
    uint32_t most = now;
    for (struct ir_value *inst = block->last; inst && inst->op != IR_PHI; inst = inst->prev) {
        for (unsigned i = 0; i < ir_result_count(inst); i++)
            now -= live_in_block[ir_result(inst, i)->id] == mark
                       ? vector_registers(a, ir_result(inst, i))
                       : 0;
        for (uint32_t i = 0; i < inst->operand_count; i++) {
            const struct ir_value *operand = ir_operand(inst, i);
            now += live_in_block[operand->id] == mark ? 0 : vector_registers(a, operand);
            live_in_block[operand->id] = mark;
        }
        most = (uint32_t)max_u64(most, now);
    }
    return most;
}

static uint32_t measure_pressure(struct allocation *a)
{
    uint32_t most = 0, *live_in_block = ARENA_ARRAY(a->arena, uint32_t, a->fn->value_count);
    a->pressure = ARENA_ARRAY(a->arena, uint32_t, a->fn->block_count);
    IR_EACH_BLOCK (block, a->fn) {
        a->pressure[block->id] = block_pressure(a, block, live_in_block);
        most = (uint32_t)max_u64(most, a->pressure[block->id]);
    }
    return most;
}

static bool is_live_into(const struct allocation *a, const struct ir_block *block,
                         const struct ir_value *value)
{
    VEC_EACH (live, &a->liveness.live_in[block->id]) {
        if (*live == value)
            return true;
    }
    return false;
}

/* The registers that its operands would newly hold on the way to the block. */
static unsigned cost_in(const struct allocation *a, const struct ir_value *inst,
                        const struct ir_block *block)
{
    unsigned cost = 0;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        cost += is_live_into(a, block, ir_operand(inst, i))
                    ? 0
                    : vector_registers(a, ir_operand(inst, i));
    return cost;
}

/* Work moves into a loop only to avoid a spill. It never leaves one: lanes leave a loop at
 * different times, so its uniform values are not uniform outside. */
static bool may_move_to(const struct allocation *a, const struct ir_value *inst,
                        const struct ir_block *block, uint32_t spill_limit)
{
    const struct ir_loop *from = a->loops.innermost[inst->block->id],
                         *to = a->loops.innermost[block->id];
    bool enters_loop = to && (!from || ir_loop_contains(&a->loops, from, block));
    return block != inst->block &&
           (from == to || (enters_loop && a->pressure[block->id] > spill_limit));
}

static bool sink(const struct allocation *a, struct ir_value *inst)
{
    struct ir_block *block = NULL;
    IR_EACH_USE (use, inst)
        block = block ? ir_common_dominator(&a->dom, block, ir_use_block(use)) : ir_use_block(use);
    if (!may_move_to(a, inst, block, UINT32_MAX) ||
        cost_in(a, inst, block) >= vector_registers(a, inst))
        return false;
    ir_insert(block, ir_after_phis(block), inst);
    return true;
}

static bool rematerialise(const struct allocation *a, struct ir_value *inst, uint32_t spill_limit)
{
    IR_EACH_USE (use, inst) {
        const struct ir_block *block = ir_use_block(use);
        if (block != inst->block &&
            (use->user->op == IR_PHI || !may_move_to(a, inst, block, spill_limit) ||
             cost_in(a, inst, block)))
            return false;
    }
    bool changed = false;
    IR_EACH_USE (use, inst) {
        if (ir_use_block(use) == inst->block)
            continue;
        struct ir_value *copy = ir_clone(a->fn, inst);
        ir_insert(use->user->block, use->user, copy);
        ir_set_use(use, copy);
        changed = true;
    }
    return changed;
}

static bool is_cheap(const struct ir_value *inst)
{
    switch (inst->op) {
    case IR_ADD:
    case IR_SUB:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_SHL:
    case IR_LSHR:
    case IR_SEXT:
    case IR_ZEXT:
    case IR_ADD_SCALED: return true;
    default: return false;
    }
}

bool ir_lower_pressure(struct ir_function *fn, struct ir_pass_context *context)
{
    /* LLVM needs some registers beyond those of the IR's values. */
    enum { MARGIN = 8, SIMDS = 4 };
    struct arena *arena = context->scratch;
    const struct ir_target *target = context->options->target;
    struct allocation a = {
        arena, fn, ir_find_uniformity(arena, fn, (struct ir_uniformity_options){target->wave_size}),
        ir_find_dominators(arena, fn), .known_values = fn->value_count};
    a.liveness = ir_find_liveness(arena, fn);
    if (ir_waves_with(target, measure_pressure(&a) + MARGIN) == target->max_waves)
        return false;

    a.loops = ir_find_loops(arena, fn, &a.dom);
    unsigned waves_of_a_block = (fn->module->max_threads - 1) / (SIMDS * target->wave_size) + 1;
    uint32_t spill_limit =
        (uint32_t)min_u64(target->vector_registers / waves_of_a_block, 256) - MARGIN;
    bool changed = false;
    for (uint32_t position = a.dom.count; position--;) {
        IR_EACH_INST_REVERSE (inst, a.dom.order[position]) {
            if (inst->id < a.known_values && ir_is(inst, OP_PURE) && inst->uses &&
                vector_registers(&a, inst))
                changed |=
                    sink(&a, inst) || (is_cheap(inst) && rematerialise(&a, inst, spill_limit));
        }
    }
    return changed;
}
