/* Finds where running a wave's lanes in step would hang, or pair the wrong operations. */
#pragma once

#include "ir/analysis/uniformity.h"
#include "ir/pass.h"

/* An operation that waits for lanes of its warp. */
static inline bool ir_is_warp_meeting(const struct ir_value *inst)
{
    return inst->op == IR_WARP_SYNC || inst->op == IR_SHUFFLE || inst->op == IR_BALLOT ||
           inst->op == IR_MATCH || inst->op == IR_REDUCE;
}

struct ir_need {
    const struct ir_value *cause; /* NULL where there is none */
    const char *reason;
    struct bitset polling_headers; /* by block id: going back to one may be waiting for a thread */
};

struct ir_need ir_find_need(struct arena *arena, struct ir_function *fn, unsigned wave_size);

/* The parts of ir_find_need. */
void ir_find_polling(struct arena *arena, struct ir_function *fn, unsigned wave_size,
                     struct ir_need *need);
const struct ir_value *ir_find_split_meeting(struct arena *arena, struct ir_function *fn,
                                             bool (*is_site)(const struct ir_value *inst),
                                             struct ir_uniformity_options options);
