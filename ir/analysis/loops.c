#include "ir/analysis/loops.h"

typedef VEC(struct ir_block *) block_list;

static void collect_body(struct arena *arena, struct ir_loops *loops,
                         const struct ir_dominators *dom, struct ir_loop *loop, block_list *work)
{
    loops->innermost[loop->header->id] = loop;
    while (work->count) {
        struct ir_block *block = VEC_POP(work);
        struct ir_loop *inner = loops->innermost[block->id];
        while (inner && inner->parent)
            inner = inner->parent;
        if (inner == loop || !ir_is_reachable(dom, block))
            continue;
        if (inner) {
            inner->parent = loop;
            loop->is_innermost = false;
            block = inner->header;
        } else {
            loops->innermost[block->id] = loop;
        }
        VEC_EACH (predecessor, &block->predecessors)
            VEC_PUSH(arena, work, *predecessor);
    }
}

struct ir_loops ir_find_loops(struct arena *arena, const struct ir_function *fn,
                              const struct ir_dominators *dom)
{
    struct ir_loops loops = {.innermost = ARENA_ARRAY(arena, struct ir_loop *, fn->block_count)};
    block_list work = {0};
    for (uint32_t i = dom->count; i--;) {
        struct ir_block *header = dom->order[i];
        VEC_EACH (predecessor, &header->predecessors) {
            if (!ir_is_reachable(dom, *predecessor) || dom->position[(*predecessor)->id] < i)
                continue;
            if (ir_dominates(dom, header, *predecessor))
                VEC_PUSH(arena, &work, *predecessor);
            else
                loops.is_irreducible = true;
        }
        if (!work.count)
            continue;
        struct ir_loop *loop = ARENA_NEW(arena, struct ir_loop);
        *loop = (struct ir_loop){header, .is_innermost = true};
        VEC_PUSH(arena, &loops.all, loop);
        collect_body(arena, &loops, dom, loop, &work);
    }
    for (uint32_t i = 0; i < dom->count; i++) {
        for (struct ir_loop *loop = loops.innermost[dom->order[i]->id]; loop; loop = loop->parent) {
            if (!loop->depth)
                loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
            VEC_PUSH(arena, &loop->blocks, dom->order[i]);
        }
    }
    return loops;
}

bool ir_loop_contains(const struct ir_loops *loops, const struct ir_loop *loop,
                      const struct ir_block *block)
{
    const struct ir_loop *around = loops->innermost[block->id];
    while (around && around->depth > loop->depth)
        around = around->parent;
    return around == loop;
}
