/* Cytron's construction, with phis only where the variable is live. */
#include "ir/ssa.h"

#include "ir/analysis/cfg.h"
#include "ir/builder.h"

typedef VEC(struct ir_block *) block_list;

struct variable {
    block_list writers, readers; /* readers: blocks that read it before writing it */
    struct ir_value *current;
};

struct construction {
    struct arena *arena;
    struct ir_function *fn;
    struct ir_dominators dom;
    struct variable *variables;
    block_list *frontiers;
    uint32_t *written, *live, *placed; /* by block id: the latest variable, plus one */
    block_list work;
};

static void find_accesses(struct construction *c)
{
    IR_EACH_BLOCK (block, c->fn) {
        IR_EACH_INST (inst, block) {
            if (inst->op != IR_GET && inst->op != IR_SET)
                continue;
            struct variable *variable = &c->variables[inst->attr.imm];
            block_list *list = inst->op == IR_SET ? &variable->writers : &variable->readers;
            bool is_written = variable->writers.count && VEC_LAST(&variable->writers) == block;
            if (!is_written && !(list->count && VEC_LAST(list) == block))
                VEC_PUSH(c->arena, list, block);
        }
    }
}

static void find_frontiers(struct construction *c)
{
    IR_EACH_BLOCK (block, c->fn) {
        VEC_EACH (predecessor, &block->predecessors) {
            for (struct ir_block *runner = *predecessor; runner != c->dom.parent[block->id];
                 runner = c->dom.parent[runner->id]) {
                block_list *frontier = &c->frontiers[runner->id];
                if (frontier->count && VEC_LAST(frontier) == block)
                    break;
                VEC_PUSH(c->arena, frontier, block);
            }
        }
    }
}

static bool is_dominated_by_only_writer(const struct construction *c,
                                        const struct variable *variable)
{
    VEC_EACH (reader, &variable->readers) {
        if (variable->writers.count != 1 || *reader == variable->writers.items[0] ||
            !ir_dominates(&c->dom, variable->writers.items[0], *reader))
            return false;
    }
    return true;
}

static void mark_live(struct construction *c, const struct variable *variable, uint32_t stamp)
{
    VEC_EACH (reader, &variable->readers) {
        c->live[(*reader)->id] = stamp;
        VEC_PUSH(c->arena, &c->work, *reader);
    }
    while (c->work.count) {
        const struct ir_block *block = VEC_POP(&c->work);
        VEC_EACH (predecessor, &block->predecessors) {
            uint32_t id = (*predecessor)->id;
            if (c->live[id] != stamp && c->written[id] != stamp) {
                c->live[id] = stamp;
                VEC_PUSH(c->arena, &c->work, *predecessor);
            }
        }
    }
}

/* Until renaming ends, a new phi has its variable plus one in attr.imm. */
static void place_phis(struct construction *c, uint32_t index)
{
    const struct variable *variable = &c->variables[index];
    if (is_dominated_by_only_writer(c, variable))
        return;
    uint32_t stamp = index + 1;
    VEC_EACH (writer, &variable->writers)
        c->written[(*writer)->id] = stamp;
    mark_live(c, variable, stamp);

    VEC_EACH (writer, &variable->writers)
        VEC_PUSH(c->arena, &c->work, *writer);
    enum ir_type type = c->fn->mutables.items[index].type;
    while (c->work.count) {
        const struct ir_block *block = VEC_POP(&c->work);
        VEC_EACH (entry, &c->frontiers[block->id]) {
            struct ir_block *join = *entry;
            if (c->placed[join->id] == stamp || c->live[join->id] != stamp)
                continue;
            c->placed[join->id] = stamp;
            struct ir_value *phi = ir_phi(join, type);
            phi->attr.imm = stamp;
            for (uint32_t i = 0; i < join->predecessors.count; i++)
                ir_add_operand(c->fn, phi, ir_undefined(c->fn, type));
            VEC_PUSH(c->arena, &c->work, join);
        }
    }
}

struct undo {
    struct variable *variable;
    struct ir_value *earlier;
    uint32_t until; /* a position in the dominator tree's preorder */
};

static void rename_variables(struct construction *c)
{
    VEC(struct undo) undos = {0};
    for (uint32_t position = 0; position < c->dom.count; position++) {
        while (undos.count && VEC_LAST(&undos).until <= position) {
            struct undo undo = VEC_POP(&undos);
            undo.variable->current = undo.earlier;
        }
        struct ir_block *block = c->dom.preorder[position];
        IR_EACH_INST (inst, block) {
            if (inst->op == IR_GET) {
                struct ir_value *current = c->variables[inst->attr.imm].current;
                ir_replace(inst, current ? current : ir_undefined(c->fn, inst->type));
            } else if (inst->op == IR_SET || (inst->op == IR_PHI && inst->attr.imm)) {
                struct variable *variable = &c->variables[inst->attr.imm - (inst->op == IR_PHI)];
                VEC_PUSH(c->arena, &undos,
                         (struct undo){variable, variable->current, c->dom.leave[block->id]});
                variable->current = inst->op == IR_PHI ? inst : ir_operand(inst, 0);
                if (inst->op == IR_SET)
                    ir_remove(inst);
            }
        }
        for (unsigned i = 0; i < block->successor_count; i++) {
            struct ir_block *successor = block->successors[i];
            unsigned index =
                successor->first->op == IR_PHI ? ir_predecessor_index(successor, block) : 0;
            IR_EACH_PHI (phi, successor) {
                if (phi->attr.imm && c->variables[phi->attr.imm - 1].current)
                    ir_set_operand(phi, index, c->variables[phi->attr.imm - 1].current);
            }
        }
    }
}

void ir_build_ssa(struct ir_function *fn)
{
    ir_remove_unreachable_blocks(fn);
    if (!fn->mutables.count)
        return;
    struct arena *arena = arena_new();
    struct construction c = {
        arena,
        fn,
        ir_find_dominators(arena, fn),
        ARENA_ARRAY(arena, struct variable, fn->mutables.count),
        ARENA_ARRAY(arena, block_list, fn->block_count),
        ARENA_ARRAY(arena, uint32_t, fn->block_count),
        ARENA_ARRAY(arena, uint32_t, fn->block_count),
        ARENA_ARRAY(arena, uint32_t, fn->block_count),
    };
    find_accesses(&c);
    find_frontiers(&c);
    for (uint32_t i = fn->mutables.count; i--;)
        place_phis(&c, i);
    rename_variables(&c);
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_PHI (phi, block)
            phi->attr.imm = 0;
    }
    fn->mutables.count = 0;
    arena_free(arena);
}

static void demote_phis(struct ir_block *block)
{
    IR_EACH_PHI (phi, block) {
        uint32_t mutable = ir_add_mutable(block->function, phi->type, NULL);
        for (uint32_t i = 0; i < phi->operand_count; i++) {
            struct ir_builder b = ir_builder_before(block->predecessors.items[i]->last);
            ir_set(&b, mutable, ir_operand(phi, i));
        }
        struct ir_builder b = ir_builder_before(ir_after_phis(block));
        ir_replace(phi, ir_get(&b, mutable));
    }
}

static void demote_value(struct ir_value *inst, struct ir_value *value)
{
    uint32_t mutable = UINT32_MAX;
    IR_EACH_USE (use, value) {
        if (use->user->block == inst->block)
            continue;
        struct ir_builder b = ir_builder_before(inst->next);
        if (mutable == UINT32_MAX)
            mutable = ir_temporary(&b, value);
        b = ir_builder_before(use->user);
        ir_set_use(use, ir_get(&b, mutable));
    }
}

void ir_leave_ssa(struct ir_function *fn)
{
    IR_EACH_BLOCK (block, fn)
        demote_phis(block);
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block) {
            for (unsigned i = 0; i < ir_result_count(inst); i++)
                demote_value(inst, ir_result(inst, i));
        }
    }
}
