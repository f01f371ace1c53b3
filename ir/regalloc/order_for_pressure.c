/* Reorders the blocks whose vector registers would cost the kernel occupancy. */
#include "ir/regalloc/budget.h"
#include "ir/regalloc/ordering.h"

bool ir_order_for_pressure(struct ir_function *fn, struct ir_pass_context *context)
{
    static const unsigned brief_depths[] = {0, 8};
    const struct ir_target *target = context->options->target;
    struct ir_pressure pressure = ir_find_pressure(context->scratch, fn, target);
    struct ir_ordering ordering = ir_ordering_new(context->scratch, fn, target, &pressure);
    unsigned enough = ir_find_budget(fn->module, target).free;
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        unsigned peak = pressure.peaks[block->id];
        for (size_t i = 0; i < COUNT_OF(brief_depths) && peak > enough; i++) {
            struct ir_order_goal goal = {enough, peak - 1, .brief_depth = brief_depths[i]};
            if (ir_order_block(&ordering, block, goal)) {
                peak = ordering.live.peak;
                changed = true;
            }
        }
    }
    return changed;
}
