#include "ir/analysis/calls.h"

#include "support/map.h"

bool ir_may_recurse(const struct ir_function *fn)
{
    struct arena *arena = arena_new();
    struct map reached = {0};
    const struct ir_function *caller = fn;
    for (uint32_t next = 0;; caller = reached.entries.items[next++].value) {
        IR_EACH_BLOCK (block, caller) {
            IR_EACH_INST (inst, block) {
                if (inst->op == IR_CALL)
                    map_put_pointer(arena, &reached, inst->attr.callee, inst->attr.callee);
            }
        }
        if (next == reached.entries.count)
            break;
    }
    bool is_reached = map_get_pointer(&reached, fn);
    arena_free(arena);
    return is_reached;
}
