/* Walks from each use up to the definition, so the cost is the size of the answer. */
#include "ir/regalloc/liveness.h"

#include "ir/analysis/cfg.h"

struct search {
    struct arena *arena;
    struct ir_liveness result;
    VEC(const struct ir_block *) work;
};

static bool add(struct arena *arena, ir_value_list *list, struct ir_value *value)
{
    if (list->count && VEC_LAST(list) == value)
        return false;
    VEC_PUSH(arena, list, value);
    return true;
}

static void trace(struct search *s, struct ir_value *value, const struct ir_block *home)
{
    IR_EACH_USE (use, value) {
        const struct ir_block *block = ir_use_block(use);
        if (use->user->op == IR_PHI)
            add(s->arena, &s->result.live_out[block->id], value);
        VEC_PUSH(s->arena, &s->work, block);
    }
    while (s->work.count) {
        const struct ir_block *block = VEC_POP(&s->work);
        if (block == home || !add(s->arena, &s->result.live_in[block->id], value))
            continue;
        VEC_EACH (predecessor, &block->predecessors) {
            add(s->arena, &s->result.live_out[(*predecessor)->id], value);
            VEC_PUSH(s->arena, &s->work, *predecessor);
        }
    }
}

struct ir_liveness ir_find_liveness(struct arena *arena, const struct ir_function *fn)
{
    struct search s = {arena,
                       {ARENA_ARRAY(arena, ir_value_list, fn->block_count),
                        ARENA_ARRAY(arena, ir_value_list, fn->block_count)}};
    VEC_EACH (parameter, &fn->parameters)
        trace(&s, *parameter, NULL);
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block) {
            for (unsigned i = 0; i < ir_result_count(inst); i++)
                trace(&s, ir_result(inst, i), block);
        }
    }
    return s.result;
}
