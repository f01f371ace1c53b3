#include "ir/schedule/need.h"

static bool is_loose_meeting(const struct ir_value *inst)
{
    return ir_is_warp_meeting(inst) && !(inst->attr.flags & IR_ALIGNED);
}

static bool is_barrier(const struct ir_value *inst)
{
    return inst->op == IR_BARRIER;
}

static bool is_loose_barrier(const struct ir_value *inst)
{
    return is_barrier(inst) && !(inst->attr.flags & IR_ALIGNED);
}

struct ir_need ir_find_need(struct arena *arena, struct ir_function *fn, unsigned wave_size)
{
    struct ir_need need = {.polling_headers = bitset_new(arena, fn->block_count)};
    ir_find_polling(arena, fn, wave_size, &need);
    if (!need.cause) {
        need.cause = ir_find_split_meeting(arena, fn, is_loose_meeting,
                                           (struct ir_uniformity_options){32, true, true});
        need.reason = "lanes of a warp may meet from different places";
    }
    /* .aligned speaks for one warp, but not for the two of a wave. */
    if (!need.cause) {
        need.cause =
            ir_find_split_meeting(arena, fn, wave_size == 32 ? is_loose_barrier : is_barrier,
                                  (struct ir_uniformity_options){wave_size, false, true});
        need.reason = "threads of a wave may reach a barrier from different places";
    }
    return need;
}
