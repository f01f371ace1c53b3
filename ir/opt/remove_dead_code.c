/* Removes what no effect depends on, cycles of phis included. */
#include "ir/pass.h"
#include "support/bitset.h"

bool ir_remove_dead_code(struct ir_function *fn, struct ir_pass_context *context)
{
    struct bitset needed = bitset_new(context->scratch, fn->value_count);
    ir_value_list work = ir_collect(context->scratch, fn, ir_has_effect);
    VEC_EACH (root, &work)
        bitset_add(needed, (*root)->id);
    while (work.count) {
        const struct ir_value *inst = VEC_POP(&work);
        for (uint32_t i = 0; i < inst->operand_count; i++) {
            struct ir_value *definer = ir_definer(ir_operand(inst, i));
            if (bitset_add(needed, definer->id))
                VEC_PUSH(context->scratch, &work, definer);
        }
    }
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block) {
            if (!bitset_has(needed, inst->id)) {
                ir_remove(inst);
                changed = true;
            }
        }
    }
    return changed;
}
