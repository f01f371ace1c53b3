#include "interpreter/code.h"

#include "ir/lower/lower.h"
#include "ir/regalloc/colouring.h"

/* Between local variables, so that the memory check sees an overrun. */
enum { LOCAL_GAP = 32 };

struct preparation {
    struct arena *arena, *scratch;
    struct map codes; /* by function */
    bool is_observed, looks_at_active_lanes;

    struct code *code;
    uint32_t *slots; /* by value id */
};

static uint32_t slot_of(struct preparation *p, const struct ir_value *value)
{
    if (p->slots[value->id] == IR_NO_REGISTER) {
        p->slots[value->id] = p->code->slots.count;
        VEC_PUSH(p->arena, &p->code->slots,
                 ir_is_const(value) ? (struct slot){ir_const_bits(value)}
                                    : (struct slot){0, low_mask(ir_type_bits(value->type))});
    }
    return p->slots[value->id];
}

/* Whether the users of a GET may read the variable itself. */
static bool is_read_in_time(const struct ir_value *get)
{
    enum { FARTHEST = 16 };
    unsigned unseen = 0, distance = 0;
    IR_EACH_USE (use, get)
        unseen++;
    for (const struct ir_value *inst = get->next; inst && unseen && distance++ < FARTHEST;
         inst = inst->next) {
        for (uint32_t i = 0; i < inst->operand_count; i++)
            unseen -= ir_operand(inst, i) == get;
        if (inst->op == IR_SET && inst->attr.imm == get->attr.imm)
            break;
    }
    return !unseen;
}

static void assign_slots(struct preparation *p, const struct ir_function *fn)
{
    struct ir_colouring colouring = ir_colour(p->scratch, fn);
    p->slots = colouring.registers;
    VEC_EACH (variable, &fn->mutables)
        VEC_PUSH(p->arena, &p->code->slots,
                 (struct slot){0, low_mask(ir_type_bits(variable->type))});
    for (uint32_t i = 0; i < colouring.register_count; i++)
        VEC_PUSH(p->arena, &p->code->slots, (struct slot){0});
    for (uint32_t id = 0; id < fn->value_count; id++)
        p->slots[id] += p->slots[id] == IR_NO_REGISTER ? 0 : fn->mutables.count;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block) {
            if (inst->op == IR_GET && is_read_in_time(inst))
                p->slots[inst->id] = (uint32_t)inst->attr.imm;
        }
    }
}

static void lay_out_frame(struct code *code, const struct ir_function *fn)
{
    uint64_t size = LOCAL_GAP;
    code->frame_align = 16;
    VEC_EACH (local, &fn->locals) {
        size = align_up(size, (*local)->align);
        (*local)->offset = (uint32_t)size;
        size += (*local)->size + LOCAL_GAP;
        code->frame_align = (uint32_t)max_u64(code->frame_align, (*local)->align);
    }
    code->frame_size = (uint32_t)min_u64(size, UINT32_MAX);
}

uint64_t address_of_variable(const struct code *code, const struct ir_variable *variable)
{
    if (variable->space == IR_GLOBAL || variable->space == IR_CONSTANT)
        return (uintptr_t)map_get_string(code->addresses, variable->name);
    return variable->offset;
}

/* Until all blocks are placed, an edge's target is a block's id. */
static struct edge *edges_of(struct preparation *p, const struct ir_block *block)
{
    struct edge *edges = ARENA_ARRAY(p->arena, struct edge, block->successor_count);
    for (uint32_t i = 0; i < block->successor_count; i++) {
        const struct ir_block *successor = block->successors[i];
        edges[i].target = successor->id;
        IR_EACH_PHI (phi, successor) {
            struct move move = {
                slot_of(p, phi),
                slot_of(p, ir_operand(phi, ir_predecessor_index(successor, block)))};
            if (move.to != move.from)
                VEC_PUSH(p->arena, &edges[i].moves, move);
        }
    }
    return edges;
}

static void add_step(struct preparation *p, struct ir_value *inst)
{
    bool is_get = inst->op == IR_GET, is_set = inst->op == IR_SET;
    if (inst->op == IR_PHI || (inst->op == IR_STATEMENT && !p->is_observed) ||
        (is_get && p->slots[inst->id] == inst->attr.imm))
        return;
    uint32_t operand_count = inst->operand_count + is_get;
    uint32_t *operands =
        ARENA_ARRAY(p->arena, uint32_t, operand_count + ir_result_count(inst) + is_set);
    uint32_t *results = operands + operand_count;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        operands[i] = slot_of(p, ir_operand(inst, i));
    for (uint32_t i = 0; i < ir_result_count(inst); i++)
        results[i] = slot_of(p, ir_result(inst, i));
    if (is_get || is_set)
        operands[is_set] = (uint32_t)inst->attr.imm;

    struct step step = {inst,
                        is_get || is_set ? IR_COPY : inst->op,
                        ir_is(inst, OP_EVALUATES),
                        operand_count,
                        operands,
                        results};
    if (inst->op == IR_CALL)
        step.callee = map_get_pointer(&p->codes, inst->attr.callee);
    else if (ir_is(inst, OP_TERMINATOR))
        step.edges = edges_of(p, inst->block);
    else
        step.base = (uint64_t)inst->attr.imm +
                    (inst->attr.variable ? address_of_variable(p->code, inst->attr.variable) : 0);
    p->looks_at_active_lanes |= inst->op == IR_ACTIVE_MASK;
    VEC_PUSH(p->arena, &p->code->steps, step);
}

static void prepare_function(struct preparation *p, const struct ir_function *fn)
{
    struct code *code = p->code = map_get_pointer(&p->codes, fn);
    assign_slots(p, fn);
    lay_out_frame(code, fn);
    uint32_t *parameters = ARENA_ARRAY(p->arena, uint32_t, fn->parameters.count);
    for (uint32_t i = 0; i < fn->parameters.count; i++)
        parameters[i] = slot_of(p, fn->parameters.items[i]);
    code->parameters = parameters;

    uint32_t *starts = ARENA_ARRAY(p->scratch, uint32_t, fn->block_count);
    IR_EACH_BLOCK (block, fn) {
        starts[block->id] = code->steps.count;
        IR_EACH_INST (inst, block)
            add_step(p, inst);
    }
    VEC_EACH (step, &code->steps) {
        for (uint32_t i = 0;
             ir_is(step->inst, OP_TERMINATOR) && i < step->inst->block->successor_count; i++)
            ((struct edge *)step->edges)[i].target = starts[step->edges[i].target];
    }
}

static enum service service_of(const struct ir_function *fn)
{
    if (!fn->source || !lower_is_service(fn->source))
        return NO_SERVICE;
    return !strcmp(fn->name, "malloc") ? SERVICE_MALLOC
           : !strcmp(fn->name, "free") ? SERVICE_FREE
                                       : SERVICE_OTHER;
}

const struct code *interpreter_prepare(struct ir_module *module, const struct sources *sources,
                                       const variable_addresses *addresses, bool is_observed)
{
    struct preparation p = {module->arena, arena_new(), .is_observed = is_observed};
    VEC_EACH (fn, &module->functions) {
        struct code *code = ARENA_NEW(p.arena, struct code);
        *code = (struct code){*fn, sources, addresses, service_of(*fn)};
        map_put_pointer(p.scratch, &p.codes, *fn, code);
    }
    VEC_EACH (fn, &module->functions)
        prepare_function(&p, *fn);
    struct code *kernel = map_get_pointer(&p.codes, module->kernel);
    kernel->looks_at_active_lanes = p.looks_at_active_lanes;
    arena_free(p.scratch);
    return kernel;
}
