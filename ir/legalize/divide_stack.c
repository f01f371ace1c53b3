/* Shares a lane's private memory between calls and alloca, and stops a thread that runs out.
 *
 *   0 | frames known in advance | recursion's frames ->     | border |     <- alloca | end
 *
 * LLVM's own alloca gives a wave's address for a lane's, so each lane keeps its own top. A wave
 * saves registers of its idle lanes too, so frames may not pass a border that all lanes share. */
#include "ir/analysis/calls.h"
#include "ir/pass.h"
#include "ir/ssa.h"
#include "ir/stop.h"

struct stack {
    bool recurses, allocates;
    bool passes_top; /* as the last argument of each call */
    unsigned wave_size;
};

static bool moves_top(const struct ir_value *inst)
{
    return inst->op == IR_ALLOCA || inst->op == IR_STACK_SAVE || inst->op == IR_STACK_RESTORE;
}

static bool needs_top(const struct ir_value *inst)
{
    return moves_top(inst) || (inst->op == IR_CALL && !inst->attr.callee->is_routine);
}

static struct ir_value *stack_end(struct ir_builder *b)
{
    return ir_and_imm(b, ir_special(b, IR_STACK_END, 0), ~15u);
}

static struct ir_value *border(struct ir_builder *b, const struct stack *stack)
{
    if (!stack->allocates)
        return stack_end(b);
    struct ir_value *start = ir_special(b, IR_STACK_START, 0);
    return stack->recurses ? ir_lshr_imm(b, ir_add(b, start, stack_end(b)), 1) : start;
}

static void stop_if(struct ir_builder *b, const struct stack *stack, struct ir_value *is_full)
{
    ir_stop_if(b, is_full, stack->wave_size,
               "a thread's stack is full; raise --stack-size, or CUDA's limit on the stack");
}

static struct ir_value *allocate(struct ir_builder *b, const struct stack *stack,
                                 const struct ir_value *inst, uint32_t top)
{
    struct ir_value *size = ir_operand(inst, 0), *old = ir_get(b, top);
    struct ir_value *memory = ir_and_imm(b, ir_sub(b, old, size), -inst->attr.align);
    struct ir_value *wraps = ir_icmp(b, IR_UGT, size, old);
    stop_if(b, stack, ir_or(b, wraps, ir_icmp(b, IR_ULT, memory, border(b, stack))));
    ir_set(b, top, memory);
    return memory;
}

static void keep_top(struct ir_function *fn, const struct stack *stack, struct arena *arena)
{
    ir_value_list sites = ir_collect(arena, fn, stack->passes_top ? needs_top : moves_top);
    struct ir_builder b = ir_builder_before(fn->entry->first);
    uint32_t top =
        ir_temporary(&b, fn == fn->module->kernel ? stack_end(&b) : ir_add_parameter(fn, IR_I32));
    VEC_EACH (site, &sites) {
        struct ir_value *inst = *site;
        b = ir_builder_before(inst);
        if (inst->op == IR_CALL) {
            ir_add_operand(fn, inst, ir_get(&b, top));
        } else if (inst->op == IR_STACK_RESTORE) {
            ir_set(&b, top, ir_operand(inst, 0));
            ir_remove(inst);
        } else {
            ir_replace(inst,
                       inst->op == IR_ALLOCA ? allocate(&b, stack, inst, top) : ir_get(&b, top));
        }
    }
    ir_build_ssa(fn);
}

/* A function writes to its frame before any test of ours, so its caller tests for it. */
static void check_room(struct ir_function *fn, const struct stack *stack)
{
    struct ir_builder b = ir_builder_before(fn->entry->first);
    struct ir_value *reach =
        ir_special(&b, fn == fn->module->kernel ? IR_STACK_START : IR_CALL_REACH, 0);
    stop_if(&b, stack, ir_icmp(&b, IR_UGT, reach, border(&b, stack)));
}

bool ir_divide_stack(struct ir_function *kernel, struct ir_pass_context *context)
{
    struct ir_module *module = kernel->module;
    struct stack stack = {.wave_size = context->options->target->wave_size};
    VEC_EACH (fn, &module->functions) {
        bool allocates = ir_collect(context->scratch, *fn, moves_top).count;
        stack.recurses |= ir_may_recurse(*fn);
        stack.allocates |= allocates;
        stack.passes_top |= allocates && *fn != kernel;
    }
    VEC_EACH (fn, &module->functions) {
        if (*fn == kernel ? stack.allocates : stack.passes_top && !(*fn)->is_routine)
            keep_top(*fn, &stack, context->scratch);
        if (*fn == kernel ? stack.recurses : ir_may_recurse(*fn))
            check_room(*fn, &stack);
    }
    return stack.recurses || stack.allocates;
}
