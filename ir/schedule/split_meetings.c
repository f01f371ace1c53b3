/* A meeting is split if only one side of a divergent branch goes straight to it, while the other
 * side can still reach an operation that it would pair with. */
#include "ir/schedule/need.h"

enum { MOST_CLASSES = 64 };

struct search {
    struct arena *arena;
    struct ir_dominators dom;
    ir_value_list classes;  /* one site of each */
    uint64_t *partners;     /* by value id: the classes that a site pairs with */
    uint64_t *reachable;    /* by block id: the classes of the sites from its start on */
    uint32_t *marks, stamp; /* by block id */
    VEC(struct ir_block *) blocks;
};

static bool may_pair(const struct ir_value *a, const struct ir_value *b)
{
    if (a->op != b->op || a->attr.kind != b->attr.kind)
        return false;
    const struct ir_value *a_mask = ir_operand(a, 0), *b_mask = ir_operand(b, 0);
    return a_mask == b_mask || !ir_is_const(a_mask) || !ir_is_const(b_mask);
}

static bool is_same_class(const struct ir_value *a, const struct ir_value *b)
{
    return may_pair(a, b) && ir_is_const(ir_operand(a, 0)) == ir_is_const(ir_operand(b, 0));
}

static void classify(struct search *s, const ir_value_list *sites)
{
    VEC_EACH (site, sites) {
        uint32_t class = 0;
        while (class < s->classes.count && !is_same_class(s->classes.items[class], *site))
            class++;
        if (class == s->classes.count && class < MOST_CLASSES - 1)
            VEC_PUSH(s->arena, &s->classes, *site);
        s->reachable[(*site)->block->id] |= UINT64_C(1) << class;
    }
    VEC_EACH (site, sites) {
        s->partners[(*site)->id] = UINT64_C(1) << (MOST_CLASSES - 1); /* all that found no room */
        for (uint32_t class = 0; class < s->classes.count; class++)
            s->partners[(*site)->id] |= (uint64_t)may_pair(s->classes.items[class], *site) << class;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = s->dom.count; i--;) {
            const struct ir_block *block = s->dom.order[i];
            for (unsigned j = 0; j < block->successor_count; j++) {
                changed |= (s->reachable[block->successors[j]->id] & ~s->reachable[block->id]) != 0;
                s->reachable[block->id] |= s->reachable[block->successors[j]->id];
            }
        }
    }
}

/* Lists and marks the blocks from `start` up to `end`. */
static void walk(struct search *s, struct ir_block *start, const struct ir_block *end,
                 bool only_forwards)
{
    s->stamp++;
    s->blocks.count = 0;
    if (start != end)
        VEC_PUSH(s->arena, &s->blocks, start);
    s->marks[start->id] = s->stamp;
    for (uint32_t i = 0; i < s->blocks.count; i++) {
        const struct ir_block *block = s->blocks.items[i];
        for (unsigned j = 0; j < block->successor_count; j++) {
            struct ir_block *next = block->successors[j];
            bool goes_back = s->dom.position[next->id] <= s->dom.position[block->id];
            if (next != end && s->marks[next->id] != s->stamp && !(only_forwards && goes_back)) {
                s->marks[next->id] = s->stamp;
                VEC_PUSH(s->arena, &s->blocks, next);
            }
        }
    }
}

static const struct ir_value *search_side(struct search *s, const struct ir_block *branch,
                                          const struct ir_block *end, unsigned side)
{
    uint64_t rivals = s->reachable[branch->successors[!side]->id];
    if (!rivals || !s->reachable[branch->successors[side]->id])
        return NULL;
    ir_value_list suspects = {0};
    walk(s, branch->successors[side], end, false);
    VEC_EACH (block, &s->blocks) {
        IR_EACH_INST (inst, *block) {
            if (!(s->partners[inst->id] & rivals))
                continue;
            /* Lanes that were found together after the branch need nobody from its other side. */
            const struct ir_value *mask = ir_operand(inst, 0);
            if (mask->op != IR_ACTIVE_MASK || ir_dominates(&s->dom, mask->block, branch))
                VEC_PUSH(s->arena, &suspects, inst);
        }
    }
    if (suspects.count)
        walk(s, branch->successors[!side], end, true);
    VEC_EACH (suspect, &suspects) {
        if (s->marks[(*suspect)->block->id] != s->stamp)
            return *suspect;
    }
    return NULL;
}

const struct ir_value *ir_find_split_meeting(struct arena *arena, struct ir_function *fn,
                                             bool (*is_site)(const struct ir_value *inst),
                                             struct ir_uniformity_options options)
{
    ir_value_list sites = ir_collect(arena, fn, is_site);
    if (!sites.count)
        return NULL;
    struct search s = {
        arena,
        ir_find_dominators(arena, fn),
        .partners = ARENA_ARRAY(arena, uint64_t, fn->value_count),
        .reachable = ARENA_ARRAY(arena, uint64_t, fn->block_count),
        .marks = ARENA_ARRAY(arena, uint32_t, fn->block_count),
    };
    classify(&s, &sites);
    struct ir_uniformity uniformity = ir_find_uniformity(arena, fn, options);
    struct ir_block **ends = ir_find_postdominators(arena, fn);
    IR_EACH_BLOCK (block, fn) {
        for (unsigned side = 0; side < 2 && ir_diverges(&uniformity, block); side++) {
            const struct ir_value *site = search_side(&s, block, ends[block->id], side);
            if (site)
                return site;
        }
    }
    return NULL;
}
