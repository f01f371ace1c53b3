/* In SSA form, taking the lowest free register at each definition, in an order that follows
 * dominance, needs no more registers than there are values live at once. */
#include "ir/regalloc/colouring.h"

#include "ir/analysis/cfg.h"
#include "ir/regalloc/liveness.h"

struct colourer {
    struct ir_colouring result;
    const struct ir_value **holders;   /* by register */
    const struct ir_value **last_user; /* by value id, in the block being coloured */
    uint32_t lowest_free;              /* no lower register is free */
};

static void take(struct colourer *c, const struct ir_value *value)
{
    while (c->holders[c->lowest_free])
        c->lowest_free++;
    c->holders[c->result.registers[value->id] = c->lowest_free] = value;
    c->result.register_count = (uint32_t)max_u64(c->result.register_count, c->lowest_free + 1);
}

static void release(struct colourer *c, const struct ir_value *value)
{
    c->holders[c->result.registers[value->id]] = NULL;
    c->lowest_free = (uint32_t)min_u64(c->lowest_free, c->result.registers[value->id]);
}

static void colour_block(struct colourer *c, const struct ir_liveness *liveness,
                         const struct ir_block *block)
{
    memset(c->holders, 0, c->result.register_count * sizeof *c->holders);
    c->lowest_free = 0;
    VEC_EACH (value, &liveness->live_in[block->id])
        c->holders[c->result.registers[(*value)->id]] = *value;
    IR_EACH_INST (inst, block) {
        for (uint32_t i = 0; inst->op != IR_PHI && i < inst->operand_count; i++)
            c->last_user[ir_operand(inst, i)->id] = inst;
    }
    VEC_EACH (value, &liveness->live_out[block->id])
        c->last_user[(*value)->id] = NULL;

    IR_EACH_INST (inst, block) {
        for (uint32_t i = 0; inst->op != IR_PHI && i < inst->operand_count; i++) {
            if (ir_needs_register(ir_operand(inst, i)) &&
                c->last_user[ir_operand(inst, i)->id] == inst)
                release(c, ir_operand(inst, i));
        }
        for (unsigned i = 0; i < ir_result_count(inst); i++)
            take(c, ir_result(inst, i));
        for (unsigned i = 0; inst->op != IR_PHI && i < ir_result_count(inst); i++) {
            if (!ir_result(inst, i)->uses)
                release(c, ir_result(inst, i));
        }
    }
}

struct ir_colouring ir_colour(struct arena *arena, const struct ir_function *fn)
{
    struct arena *scratch = arena_new();
    struct colourer c = {
        {ARENA_ARRAY(arena, uint32_t, fn->value_count)},
        ARENA_ARRAY(scratch, const struct ir_value *, fn->value_count + 1),
        ARENA_ARRAY(scratch, const struct ir_value *, fn->value_count),
    };
    memset(c.result.registers, 0xff, fn->value_count * sizeof *c.result.registers);
    VEC_EACH (parameter, &fn->parameters)
        take(&c, *parameter);
    struct ir_dominators dom = ir_find_dominators(scratch, fn);
    struct ir_liveness liveness = ir_find_liveness(scratch, fn);
    for (uint32_t i = 0; i < dom.count; i++)
        colour_block(&c, &liveness, dom.order[i]);
    arena_free(scratch);
    return c.result;
}
