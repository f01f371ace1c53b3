/* Starts loads early and interleaves independent work, with the registers that cost no occupancy.
 */
#include "ir/regalloc/budget.h"
#include "ir/regalloc/ordering.h"

bool ir_order_for_latency(struct ir_function *fn, struct ir_pass_context *context)
{
    const struct ir_target *target = context->options->target;
    struct ir_pressure pressure = ir_find_pressure(context->scratch, fn, target);
    struct ir_ordering ordering = ir_ordering_new(context->scratch, fn, target, &pressure);
    unsigned limit = ir_affordable_registers(fn->module, target, pressure.peak);
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        struct ir_order_goal goal = {limit, (unsigned)max_u64(limit, pressure.peaks[block->id]),
                                     true};
        /* Where it overshoots, it is given room for that. */
        bool is_ordered = ir_order_block(&ordering, block, goal);
        if (!is_ordered) {
            goal.limit -= (unsigned)min_u64(goal.limit, ordering.live.peak - goal.tolerated);
            is_ordered = ir_order_block(&ordering, block, goal);
        }
        changed |= is_ordered;
        uint32_t *most = &fn->module->live_registers;
        *most = (uint32_t)max_u64(max_u64(*most, 1),
                                  is_ordered ? ordering.live.peak : pressure.peaks[block->id]);
    }
    return changed;
}
