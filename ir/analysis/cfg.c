/* Dominators by the iteration of Cooper, Harvey and Kennedy, forwards or backwards. */
#include "ir/analysis/cfg.h"

#define UNSEEN UINT32_MAX

/* Backwards, node 0 stands for the function's end, and its block is NULL. */
struct walk {
    bool is_backward;
    struct ir_block **roots;
    uint32_t root_count;
    struct ir_block **order;
    uint32_t count, *position, *parent; /* `parent` maps positions to positions */
    bool *starts;                       /* by block id: a root that no later root leads to */
};

static uint32_t edges_of(struct ir_block *block, bool is_backward, struct ir_block ***edges)
{
    *edges = is_backward ? block->predecessors.items : block->successors;
    return is_backward ? block->predecessors.count : block->successor_count;
}

static void order_blocks(struct arena *arena, const struct ir_function *fn, struct walk *w)
{
    struct frame {
        struct ir_block *block, **edges;
        uint32_t remaining;
    } *stack = ARENA_ARRAY(arena, struct frame, fn->block_count + 1);
    struct ir_block **postorder = ARENA_ARRAY(arena, struct ir_block *, fn->block_count + 1);
    w->position = ARENA_ARRAY(arena, uint32_t, fn->block_count);
    memset(w->position, 0xff, fn->block_count * sizeof *w->position);

    w->starts = ARENA_ARRAY(arena, bool, fn->block_count);

    uint32_t depth = 1;
    stack[0] = (struct frame){NULL, w->roots, w->root_count};
    while (depth) {
        struct frame *top = &stack[depth - 1];
        if (!top->remaining) {
            if (top->block || w->is_backward)
                postorder[w->count++] = top->block;
            depth--;
            continue;
        }
        struct ir_block *next = top->edges[--top->remaining];
        if (w->position[next->id] == UNSEEN) {
            w->position[next->id] = 0;
            w->starts[next->id] = depth == 1;
            stack[depth].block = next;
            stack[depth].remaining = edges_of(next, w->is_backward, &stack[depth].edges);
            depth++;
        }
    }
    w->order = ARENA_ARRAY(arena, struct ir_block *, w->count);
    for (uint32_t i = 0; i < w->count; i++) {
        if ((w->order[i] = postorder[w->count - 1 - i]))
            w->position[w->order[i]->id] = i;
    }
}

static uint32_t meet(const uint32_t *parent, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (a > b)
            a = parent[a];
        else
            b = parent[b];
    }
    return a;
}

static void find_parents(struct arena *arena, struct walk *w)
{
    w->parent = ARENA_ARRAY(arena, uint32_t, w->count);
    memset(w->parent + 1, 0xff, (w->count - 1) * sizeof *w->parent);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < w->count; i++) {
            struct ir_block **edges;
            uint32_t count = edges_of(w->order[i], !w->is_backward, &edges),
                     parent = w->starts[w->order[i]->id] ? 0 : UNSEEN;
            while (count--) {
                uint32_t from = w->position[edges[count]->id];
                if (from != UNSEEN && w->parent[from] != UNSEEN)
                    parent = parent == UNSEEN ? from : meet(w->parent, parent, from);
            }
            changed |= parent != w->parent[i];
            w->parent[i] = parent;
        }
    }
}

struct ir_dominators ir_find_dominators(struct arena *arena, const struct ir_function *fn)
{
    struct ir_block *entry = fn->entry;
    struct walk w = {false, &entry, 1};
    order_blocks(arena, fn, &w);
    find_parents(arena, &w);

    struct ir_dominators dom = {
        w.order,
        w.count,
        w.position,
        ARENA_ARRAY(arena, struct ir_block *, fn->block_count),
        ARENA_ARRAY(arena, struct ir_block *, w.count),
        ARENA_ARRAY(arena, uint32_t, fn->block_count),
        ARENA_ARRAY(arena, uint32_t, fn->block_count),
        ARENA_ARRAY(arena, uint32_t, fn->block_count),
    };
    uint32_t *descendants = ARENA_ARRAY(arena, uint32_t, w.count);
    for (uint32_t i = w.count; --i;)
        descendants[w.parent[i]] += descendants[i] + 1;
    for (uint32_t i = 0; i < w.count; i++) {
        uint32_t id = w.order[i]->id;
        if (i) {
            const struct ir_block *parent = dom.parent[id] = w.order[w.parent[i]];
            dom.depth[id] = dom.depth[parent->id] + 1;
            dom.enter[id] = dom.leave[parent->id];
            dom.leave[parent->id] += descendants[i] + 1;
        }
        dom.leave[id] = dom.enter[id] + 1;
        dom.preorder[dom.enter[id]] = w.order[i];
    }
    return dom;
}

struct ir_block *ir_common_dominator(const struct ir_dominators *dom, struct ir_block *a,
                                     struct ir_block *b)
{
    while (!ir_dominates(dom, a, b))
        a = dom->parent[a->id];
    return a;
}

static unsigned count_early_ends(const struct ir_block *block)
{
    unsigned count = 0;
    for (unsigned i = 0; i < block->successor_count; i++)
        count += ir_only_returns(block->successors[i]);
    return count;
}

/* The walk takes the roots from the last, so a branch to the end counts only where it is the last
 * way out. */
struct ir_block **ir_find_postdominators(struct arena *arena, const struct ir_function *fn,
                                         bool ignores_ended)
{
    struct walk w = {true, ARENA_ARRAY(arena, struct ir_block *, fn->block_count)};
    IR_EACH_BLOCK (block, fn) {
        if (ignores_ended && count_early_ends(block) == 1 && block->successor_count == 2)
            w.roots[w.root_count++] = block;
    }
    IR_EACH_BLOCK (block, fn) {
        unsigned ends = ignores_ended ? count_early_ends(block) : 0;
        if (ends == block->successor_count && block->last->op != IR_TRAP &&
            !(ignores_ended && ir_only_returns(block)))
            w.roots[w.root_count++] = block;
    }
    order_blocks(arena, fn, &w);
    find_parents(arena, &w);
    struct ir_block **parents = ARENA_ARRAY(arena, struct ir_block *, fn->block_count);
    for (uint32_t i = 1; i < w.count; i++)
        parents[w.order[i]->id] = w.order[w.parent[i]];
    return parents;
}

struct ir_block *ir_use_block(const struct ir_use *use)
{
    const struct ir_value *user = use->user;
    return user->op == IR_PHI ? user->block->predecessors.items[use - user->operands] : user->block;
}
