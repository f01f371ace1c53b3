/* PTX promises that a whole warp runs each matrix operation. It does not promise that the block is
 * made of whole warps, or that no thread has exited, in code that such an operation may never join.
 * So a block is full if the lanes are together there, and a matrix operation bears witness that
 * none is missing. */
#include "ir/matrix/presence.h"

static bool has_one_warp(const struct ir_function *fn, const struct ir_target *target)
{
    return target->wave_size == 32 || fn->module->max_threads <= 32;
}

struct ir_uniformity presence_uniformity(struct arena *arena, const struct ir_function *fn,
                                         const struct ir_target *target)
{
    bool is_one = has_one_warp(fn, target);
    return ir_find_uniformity(arena, fn,
                              (struct ir_uniformity_options){is_one ? 32 : 64, is_one, true});
}

static bool may_lose_lanes(const struct ir_uniformity *uniformity, const struct ir_block *block)
{
    return ir_diverges(uniformity, block) &&
           (ir_only_returns(block->successors[0]) || ir_only_returns(block->successors[1]));
}

/* The blocks that a wave may enter with lanes that have ended or were never launched. */
static struct bitset find_incomplete(struct arena *arena, const struct ir_function *fn,
                                     const struct ir_uniformity *uniformity,
                                     struct bitset witnessed)
{
    struct bitset incomplete = bitset_new(arena, fn->block_count);
    VEC(const struct ir_block *) work = {0};
    const uint32_t *shape = fn->module->required_block;
    if (!shape[0] || shape[0] * shape[1] * shape[2] % uniformity->group_size)
        VEC_PUSH(arena, &work, fn->entry);
    IR_EACH_BLOCK (block, fn) {
        for (unsigned i = 0; i < 2 && may_lose_lanes(uniformity, block); i++)
            VEC_PUSH(arena, &work, block->successors[i]);
    }
    while (work.count) {
        const struct ir_block *block = VEC_POP(&work);
        if (bitset_has(witnessed, block->id) || !bitset_add(incomplete, block->id))
            continue;
        for (unsigned i = 0; i < block->successor_count; i++)
            VEC_PUSH(arena, &work, block->successors[i]);
    }
    return incomplete;
}

struct bitset presence_full_blocks(struct arena *arena, const struct ir_function *fn,
                                   const struct ir_target *target,
                                   const struct ir_uniformity *uniformity)
{
    struct bitset full = bitset_new(arena, fn->block_count),
                  witnessed = bitset_new(arena, fn->block_count);
    ir_value_list operations = ir_collect(arena, fn, ir_is_matrix_operation);
    VEC_EACH (inst, &operations) {
        bitset_add(witnessed, (*inst)->block->id);
        if (has_one_warp(fn, target))
            bitset_add(full, (*inst)->block->id);
    }
    struct ir_block **ends = ir_find_postdominators(arena, fn, false);
    for (const struct ir_block *block = fn->last_block; block; block = block->prev) {
        if (ends[block->id] && bitset_has(witnessed, ends[block->id]->id))
            bitset_add(witnessed, block->id);
    }
    /* With two warps, a witness speaks for both only where they are together. */
    IR_EACH_BLOCK (block, fn) {
        if (!has_one_warp(fn, target) && ir_is_partial(uniformity, block))
            bitset_remove(witnessed, block->id);
    }
    struct bitset incomplete = find_incomplete(arena, fn, uniformity, witnessed);
    IR_EACH_BLOCK (block, fn) {
        if (!ir_is_partial(uniformity, block) && !bitset_has(incomplete, block->id))
            bitset_add(full, block->id);
    }
    return full;
}
