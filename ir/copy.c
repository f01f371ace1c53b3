#include "ir/copy.h"

struct ir_copy ir_copy_start(struct arena *arena, struct ir_function *into,
                             const struct ir_function *source)
{
    return (struct ir_copy){into, ARENA_ARRAY(arena, struct ir_value *, source->value_count),
                            ARENA_ARRAY(arena, struct ir_block *, source->block_count)};
}

static struct ir_value *copied(const struct ir_copy *c, struct ir_value *value)
{
    if (ir_is_const(value))
        return ir_constant(c->fn, value->type, ir_const_bits(value));
    return value->op == IR_UNDEF ? ir_undefined(c->fn, value->type) : c->values[value->id];
}

void ir_copy_body(struct ir_copy *c, const struct ir_function *source, struct ir_block *after)
{
    const struct ir_block *last = source->last_block;
    struct arena *arena = c->fn->module->arena;
    for (struct ir_block *block = source->entry; block;
         block = block == last ? NULL : block->next) {
        after = c->blocks[block->id] = ir_block_new(c->fn, after);
        IR_EACH_INST (inst, block) {
            struct ir_value *copy = ir_clone(c->fn, inst);
            if (inst->attr.variable && map_get_pointer(&c->locals, inst->attr.variable))
                copy->attr.variable = map_get_pointer(&c->locals, inst->attr.variable);
            ir_insert(after, NULL, copy);
            for (unsigned i = 0; i < ir_result_count(inst); i++)
                c->values[ir_result(inst, i)->id] = ir_result(copy, i);
        }
    }
    for (struct ir_block *block = source->entry; block;
         block = block == last ? NULL : block->next) {
        struct ir_block *copy = c->blocks[block->id];
        VEC_EACH (predecessor, &block->predecessors)
            VEC_PUSH(arena, &copy->predecessors, c->blocks[(*predecessor)->id]);
        for (; copy->successor_count < block->successor_count; copy->successor_count++)
            copy->successors[copy->successor_count] =
                c->blocks[block->successors[copy->successor_count]->id];
        IR_EACH_INST (inst, copy) {
            for (uint32_t i = 0; i < inst->operand_count; i++)
                ir_set_operand(inst, i, copied(c, ir_operand(inst, i)));
        }
    }
}
