/* Addresses play no part: lanes that run in step may hand values to each other through memory, so
 * a load passes no store to its space. */
#include "ir/regalloc/dependences.h"

#include "ir/analysis/alias.h"

/* Parts of the machine's state. A reader follows the last writer, and a writer all before it. */
enum resource { GLOBAL_MEMORY, SHARED_MEMORY, LOCAL_MEMORY, ORDERING, EVERYTHING, RESOURCE_COUNT };

enum { ALL_MEMORY = 1 << GLOBAL_MEMORY | 1 << SHARED_MEMORY | 1 << LOCAL_MEMORY };

struct usage {
    unsigned reads, writes; /* a bit for each resource */
};

struct history {
    uint32_t writer; /* a position plus one, or 0 */
    VEC(uint32_t) readers;
};

static unsigned memory_of(const struct ir_value *access)
{
    switch (access->attr.space) {
    case IR_GLOBAL: return 1 << GLOBAL_MEMORY;
    case IR_SHARED: return 1 << SHARED_MEMORY;
    case IR_LOCAL: return 1 << LOCAL_MEMORY;
    case IR_PARAM:
    case IR_CONSTANT: return 0;
    default: return ALL_MEMORY;
    }
}

static struct usage usage_of(const struct ir_value *inst)
{
    bool is_plain = ir_is_plain_access(inst);
    if (ir_is(inst, OP_EFFECT | OP_TERMINATOR) || inst->op == IR_CALL)
        return (struct usage){0, 1 << EVERYTHING};
    if (inst->op == IR_LOAD && is_plain && inst->attr.flags & IR_INVARIANT)
        return (struct usage){1 << EVERYTHING | 1 << ORDERING};
    if (inst->op == IR_LOAD && is_plain)
        return (struct usage){1 << EVERYTHING | memory_of(inst)};
    if (inst->op == IR_STORE && is_plain)
        return (struct usage){1 << EVERYTHING, memory_of(inst)};
    return (struct usage){1 << EVERYTHING,
                          ir_is(inst, OP_READS | OP_WRITES) ? ALL_MEMORY | 1 << ORDERING : 0};
}

static void depend(struct arena *arena, struct ir_dependences *graph, uint32_t earlier,
                   bool is_operand)
{
    VEC_PUSH(arena, &graph->all, (struct ir_dependence){earlier, is_operand});
    graph->nodes.items[earlier].dependents++;
}

static void access(struct arena *arena, struct ir_dependences *graph, struct history *history,
                   bool writes)
{
    if (history->writer)
        depend(arena, graph, history->writer - 1, false);
    if (!writes) {
        VEC_PUSH(arena, &history->readers, graph->nodes.count);
        return;
    }
    while (history->readers.count)
        depend(arena, graph, VEC_POP(&history->readers), false);
    history->writer = graph->nodes.count + 1;
}

struct ir_dependences ir_find_dependences(struct arena *arena, const struct ir_block *block,
                                          uint32_t *positions)
{
    struct ir_dependences graph = {0};
    struct history histories[RESOURCE_COUNT] = {0};
    IR_EACH_LINKED (struct ir_value, inst, ir_after_phis(block), next) {
        uint32_t first = graph.all.count, depth = 0;
        for (uint32_t i = 0; i < inst->operand_count; i++) {
            const struct ir_value *source = ir_definer(ir_operand(inst, i));
            if (source->block != block || source->op == IR_PHI)
                continue;
            depend(arena, &graph, positions[source->id], true);
            depth = (uint32_t)max_u64(depth, graph.nodes.items[positions[source->id]].depth + 1);
        }
        struct usage usage = usage_of(inst);
        for (unsigned i = 0; i < RESOURCE_COUNT; i++) {
            if ((usage.reads | usage.writes) >> i & 1)
                access(arena, &graph, &histories[i], usage.writes >> i & 1);
        }
        positions[inst->id] = graph.nodes.count;
        VEC_PUSH(arena, &graph.nodes, (struct ir_node){inst, first, graph.all.count, 0, depth});
    }
    return graph;
}
