/* Starts loads early and interleaves independent work, with the registers that cost no occupancy.
 */
#include "ir/regalloc/budget.h"
#include "ir/regalloc/ordering.h"

/* A small kernel gains nothing from more, because it has many waves to take turns. */
static unsigned room_above(unsigned needed)
{
    return needed / 4 + 2;
}

static unsigned find_limit(const struct ir_module *module, const struct ir_target *target,
                           unsigned needed)
{
    struct ir_budget budget = ir_find_budget(module, target);
    uint64_t limit =
        min_u64(needed + room_above(needed), ir_registers_at_same_occupancy(target, needed));
    return (unsigned)min_u64(limit, needed <= budget.wanted ? budget.wanted : budget.most);
}

bool ir_order_for_latency(struct ir_function *fn, struct ir_pass_context *context)
{
    const struct ir_target *target = context->options->target;
    struct ir_pressure pressure = ir_find_pressure(context->scratch, fn, target);
    struct ir_ordering ordering = ir_ordering_new(context->scratch, fn, target, &pressure);
    unsigned limit = find_limit(fn->module, target, pressure.peak);
    fn->module->is_ordered = true;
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
    }
    return changed;
}
