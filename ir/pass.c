#include "ir/pass.h"

bool ir_rewrite_each(struct ir_function *fn, ir_rule *rule)
{
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        for (struct ir_value *inst = block->first; inst;) {
            struct ir_value *before = inst->prev;
            struct ir_builder b = ir_builder_before(inst);
            struct ir_value *result = rule(&b, inst);
            if (result && result != inst)
                ir_replace(inst, result);
            changed |= result != NULL;
            inst = !result ? inst->next : before ? before->next : block->first;
        }
    }
    return changed;
}

ir_value_list ir_collect(struct arena *arena, const struct ir_function *fn,
                         bool (*test)(const struct ir_value *inst))
{
    ir_value_list found = {0};
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block) {
            if (test(inst))
                VEC_PUSH(arena, &found, inst);
        }
    }
    return found;
}

bool ir_module_has(const struct ir_module *module, bool (*test)(const struct ir_value *inst))
{
    VEC_EACH (fn, &module->functions) {
        IR_EACH_BLOCK (block, *fn) {
            IR_EACH_INST (inst, block) {
                if (test(inst))
                    return true;
            }
        }
    }
    return false;
}
