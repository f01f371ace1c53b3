/* Reorders the blocks whose vector registers would cost the kernel occupancy. */
#include "ir/regalloc/budget.h"
#include "ir/regalloc/ordering.h"

bool ir_order_for_pressure(struct ir_function *fn, struct ir_pass_context *context)
{
    const struct ir_target *target = context->options->target;
    struct ir_pressure pressure = ir_find_pressure(context->scratch, fn, target);
    struct ir_ordering ordering = ir_ordering_new(context->scratch, fn, target, &pressure);
    unsigned enough = ir_find_budget(fn->module, target).free;
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        unsigned peak = pressure.peaks[block->id];
        for (unsigned way = IR_AS_GIVEN; way <= IR_SUMS_ABREAST && peak > enough; way++) {
            struct ir_order_goal goal = {enough, peak - 1, .preference = way};
            if (ir_order_block(&ordering, block, goal)) {
                peak = ordering.live.peak;
                changed = true;
            }
        }
    }
    return changed;
}
