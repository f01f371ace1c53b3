/* Ending a program ends its whole wave. So a function that stayed a function and may end its thread
 * returns a flag, on which each caller returns in turn. */
#include "ir/pass.h"

static bool is_exit(const struct ir_value *inst)
{
    return inst->op == IR_EXIT;
}

static bool crosses_functions(const struct ir_value *inst)
{
    return inst->op == IR_EXIT || inst->op == IR_RETURN || inst->op == IR_CALL;
}

static void return_as_exited(struct ir_builder *b)
{
    struct ir_function *fn = b->function;
    struct ir_value *inst = ir_emit(b, IR_RETURN, IR_VOID, 0, NULL);
    VEC_EACH (type, &fn->results)
        ir_add_operand(fn, inst, *type == IR_I1 ? ir_bool(b, true) : ir_undefined(fn, *type));
}

static void test_after(struct ir_value *old_call)
{
    struct ir_builder b = ir_builder_before(old_call);
    struct ir_value *call = ir_emit(&b, IR_CALL, IR_VOID, 0, NULL);
    call->attr = old_call->attr;
    for (uint32_t i = 0; i < old_call->operand_count; i++)
        ir_add_operand(b.function, call, ir_operand(old_call, i));
    ir_add_parts(b.function, call, old_call->part_count + 1, call->attr.callee->results.items);
    for (uint32_t i = 0; i < old_call->part_count; i++)
        ir_replace_uses(&old_call->parts[i], &call->parts[i]);
    ir_remove(old_call);

    struct ir_block *rest = ir_split_block(call->next),
                    *leave = ir_block_new(b.function, call->block);
    ir_move_to_end(&b, call->block);
    ir_branch(&b, &call->parts[call->part_count - 1], leave, rest);
    ir_move_to_end(&b, leave);
    return_as_exited(&b);
}

bool ir_return_exits(struct ir_function *fn, struct ir_pass_context *context)
{
    struct ir_module *module = fn->module;
    if (!ir_module_has(module, is_exit))
        return false;
    for (uint32_t i = 1; i < module->functions.count; i++)
        VEC_PUSH(module->arena, &module->functions.items[i]->results, IR_I1);
    VEC_EACH (each, &module->functions) {
        ir_value_list sites = ir_collect(context->scratch, *each, crosses_functions);
        VEC_EACH (site, &sites) {
            struct ir_builder b = ir_builder_before(*site);
            if ((*site)->op == IR_CALL) {
                test_after(*site);
            } else if ((*site)->op == IR_EXIT) {
                return_as_exited(&b);
                ir_remove(*site);
            } else if (*each != fn) {
                ir_add_operand(*each, *site, ir_bool(&b, false));
            }
        }
    }
    return true;
}
