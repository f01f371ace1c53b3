/* Fills the block from its end. An instruction is ready once all that depend on it are placed, and
 * is due once enough stand between it and its first user. Delaying it keeps its result live. */
#include "ir/regalloc/ordering.h"

#include "ir/regalloc/dependences.h"

enum {
    SCALAR_LIMIT = 72,    /* of about 100; lane masks for branches take the rest */
    MOST_CANDIDATES = 384 /* keeps the time linear */
};

/* A sum is a chain of like operations, each the deepest operand of the next. */
struct chain {
    uint32_t steps; /* that its sum, or the sum that it is a term of, takes after it */
    bool is_term;
};

struct list {
    struct ir_ordering *ordering;
    struct ir_order_goal goal;
    struct ir_dependences graph;
    uint32_t *due;        /* by position: the earliest time, counted from the block's end */
    struct chain *chains; /* by position */
    uint32_t *ready, ready_count;
    uint32_t time;
};

/* In instructions. Other waves cover the rest of a long wait. RDNA's arithmetic is pipelined, and
 * can issue two independent operations at once. */
static unsigned latency_of(const struct ir_target *target, const struct ir_value *inst)
{
    enum { FAR_MEMORY = 96, NEAR_MEMORY = 24, MATRIX = 8, PIPELINED = 6 };
    switch (inst->op) {
    case IR_ATOMIC:
    case IR_LOAD:
        return inst->attr.space == IR_SHARED || inst->attr.space == IR_PARAM ? NEAR_MEMORY
                                                                             : FAR_MEMORY;
    case IR_WAVE_PERMUTE:
    case IR_WAVE_SWIZZLE: return NEAR_MEMORY;
    case IR_WAVE_MATRIX: return MATRIX;
    case IR_BITCAST: return 0;
    default: return target->wave_size == 32 && inst->type != IR_I1 ? PIPELINED : 1;
    }
}

/* Where every choice exceeds the limit, the least growth would open one computation after another
 * and finish none. The given order does finish them. */
enum growth { SHRINKS, FITS, GROWS };

/* Of two candidates the one with the lower rank is placed first. */
struct rank {
    enum growth growth;
    uint32_t wait, position;
};

static bool precedes(struct rank a, struct rank b)
{
    if (a.growth != b.growth)
        return a.growth < b.growth;
    return a.wait != b.wait ? a.wait < b.wait : a.position > b.position;
}

static uint32_t turn_of(const struct list *list, uint32_t position)
{
    enum { SHORT_CHAIN = 8 };
    switch (list->goal.preference) {
    case IR_SHORT_CHAINS: return list->graph.nodes.items[position].depth >= SHORT_CHAIN;
    case IR_SUMS_ABREAST: return list->chains[position].steps;
    default: return 0;
    }
}

static struct rank rank_of(const struct list *list, uint32_t position)
{
    const struct ir_live_set *live = &list->ordering->live;
    const struct ir_node *node = &list->graph.nodes.items[position];
    struct ir_registers change = ir_live_set_change(live, node->inst);
    int limit = (int)list->goal.limit;
    if ((change.vector > 0 && live->now.vector + change.vector > limit) ||
        (change.scalar > 0 && live->now.scalar + change.scalar > SCALAR_LIMIT))
        return (struct rank){GROWS, turn_of(list, position), position};
    bool shrinks = (change.vector < 0 && live->now.vector > limit) ||
                   (change.scalar < 0 && live->now.scalar > SCALAR_LIMIT);
    uint32_t due = list->due[position];
    return (struct rank){shrinks ? SHRINKS : FITS, due > list->time ? due - list->time : 0,
                         position};
}

static uint32_t take_best(struct list *list)
{
    uint32_t best = list->ready_count - 1;
    struct rank best_rank = rank_of(list, list->ready[best]);
    for (uint32_t i = best - (uint32_t)min_u64(best, MOST_CANDIDATES); i + 1 < list->ready_count;
         i++) {
        struct rank rank = rank_of(list, list->ready[i]);
        if (precedes(rank, best_rank))
            best = i, best_rank = rank;
    }
    list->ready[best] = list->ready[--list->ready_count];
    return best_rank.position;
}

static void follow_chain(struct list *list, uint32_t user, uint32_t operand)
{
    const struct ir_node *nodes = list->graph.nodes.items;
    struct chain from = list->chains[user], *to = &list->chains[operand];
    to->is_term |= from.is_term || nodes[operand].depth + 1 < nodes[user].depth;
    bool is_step = !to->is_term && nodes[operand].inst->op == nodes[user].inst->op;
    to->steps = (uint32_t)max_u64(to->steps, from.steps + is_step);
}

/* No sum runs ahead past a barrier or a store, which the loads of its terms cannot follow. */
static void start_chains(struct list *list)
{
    enum { STEPS_TO_A_WRITE = 1024 };
    uint32_t steps = 0;
    for (uint32_t i = list->graph.nodes.count; i--;) {
        steps += ir_is(list->graph.nodes.items[i].inst, OP_WRITES) ? STEPS_TO_A_WRITE : 0;
        list->chains[i].steps = steps;
    }
}

static struct ir_value *place(struct list *list, uint32_t position)
{
    const struct ir_node *node = &list->graph.nodes.items[position];
    ir_live_set_step(&list->ordering->live, node->inst);
    list->time = (uint32_t)max_u64(list->time, list->due[position]);
    for (uint32_t i = node->first; i < node->end; i++) {
        struct ir_dependence dependence = list->graph.all.items[i];
        struct ir_node *earlier = &list->graph.nodes.items[dependence.earlier];
        uint32_t *due = &list->due[dependence.earlier];
        if (dependence.is_operand && list->goal.hides_latency)
            *due = (uint32_t)max_u64(*due, list->time +
                                               latency_of(list->ordering->target, earlier->inst));
        if (dependence.is_operand)
            follow_chain(list, position, dependence.earlier);
        if (!--earlier->dependents)
            list->ready[list->ready_count++] = dependence.earlier;
    }
    list->time += node->inst->op != IR_BITCAST;
    return node->inst;
}

struct ir_ordering ir_ordering_new(struct arena *arena, const struct ir_function *fn,
                                   const struct ir_target *target,
                                   const struct ir_pressure *pressure)
{
    return (struct ir_ordering){target, ir_live_set_new(arena, fn, pressure),
                                ARENA_ARRAY(arena, uint32_t, fn->value_count)};
}

bool ir_order_block(struct ir_ordering *ordering, struct ir_block *block, struct ir_order_goal goal)
{
    struct arena *arena = arena_new();
    struct list list = {ordering, goal, ir_find_dependences(arena, block, ordering->positions)};
    uint32_t count = list.graph.nodes.count;
    list.due = ARENA_ARRAY(arena, uint32_t, count);
    list.chains = ARENA_ARRAY(arena, struct chain, count);
    start_chains(&list);
    list.ready = ARENA_ARRAY(arena, uint32_t, count);
    list.ready[list.ready_count++] = count - 1;

    struct ir_value **order = ARENA_ARRAY(arena, struct ir_value *, count);
    ir_live_set_start(&ordering->live, block);
    for (uint32_t i = count; i--;)
        order[i] = place(&list, take_best(&list));
    bool is_taken = ordering->live.peak <= goal.tolerated;
    for (uint32_t i = 0; is_taken && i + 1 < count; i++)
        ir_insert(block, block->last, order[i]);
    arena_free(arena);
    return is_taken;
}
