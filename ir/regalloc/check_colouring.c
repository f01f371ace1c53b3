/* Checks a colouring without using liveness: it follows which value each register holds. */
#include "ir/regalloc/colouring.h"
#include "ir/regalloc/liveness.h"

/* By register; NULL where paths disagree. */
typedef const struct ir_value **contents;

struct replay {
    struct arena *arena;
    const struct ir_colouring *colouring;
    struct diagnostics *diags; /* NULL until the contents are final */
    contents *at_entry;        /* by block id; NULL until a path reaches it */
    contents now, on_edge;
};

static void check_use(struct replay *r, const struct ir_value *user, const struct ir_value *value)
{
    if (r->diags && ir_needs_register(value) && r->now[r->colouring->registers[value->id]] != value)
        diag_error(r->diags, user->loc, "register %u does not hold %%%u at its use by '%s'",
                   r->colouring->registers[value->id], value->id, ir_ops[user->op].name);
}

static bool follow_edge(struct replay *r, const struct ir_block *from, const struct ir_block *to)
{
    size_t size = r->colouring->register_count * sizeof *r->now;
    memcpy(r->on_edge, r->now, size);
    IR_EACH_PHI (phi, to) {
        check_use(r, phi, ir_operand(phi, ir_predecessor_index(to, from)));
        r->on_edge[r->colouring->registers[phi->id]] = phi;
    }
    contents known = r->at_entry[to->id];
    bool changed = !known;
    if (!known)
        r->at_entry[to->id] = arena_copy(r->arena, r->on_edge, size);
    for (uint32_t i = 0; known && i < r->colouring->register_count; i++) {
        if (known[i] && known[i] != r->on_edge[i]) {
            known[i] = NULL;
            changed = true;
        }
    }
    return changed;
}

static bool replay_all(struct replay *r, const struct ir_function *fn)
{
    bool changed = false;
    IR_EACH_BLOCK (block, fn) {
        if (!r->at_entry[block->id])
            continue;
        memcpy(r->now, r->at_entry[block->id], r->colouring->register_count * sizeof *r->now);
        IR_EACH_LINKED (struct ir_value, inst, ir_after_phis(block), next) {
            for (uint32_t i = 0; i < inst->operand_count; i++)
                check_use(r, inst, ir_operand(inst, i));
            for (unsigned i = 0; i < ir_result_count(inst); i++)
                r->now[r->colouring->registers[ir_result(inst, i)->id]] = ir_result(inst, i);
        }
        for (unsigned i = 0; i < block->successor_count; i++)
            changed |= follow_edge(r, block, block->successors[i]);
    }
    return changed;
}

bool ir_check_colouring(const struct ir_function *fn, const struct ir_colouring *colouring,
                        struct diagnostics *diags)
{
    struct arena *arena = arena_new();
    uint32_t count = colouring->register_count, earlier_errors = diags->error_count;
    struct replay r = {arena,
                       colouring,
                       NULL,
                       ARENA_ARRAY(arena, contents, fn->block_count),
                       ARENA_ARRAY(arena, const struct ir_value *, count),
                       ARENA_ARRAY(arena, const struct ir_value *, count)};
    r.at_entry[fn->entry->id] = ARENA_ARRAY(arena, const struct ir_value *, count);
    VEC_EACH (parameter, &fn->parameters)
        r.at_entry[fn->entry->id][colouring->registers[(*parameter)->id]] = *parameter;
    while (replay_all(&r, fn))
        continue;
    r.diags = diags;
    replay_all(&r, fn);
    arena_free(arena);
    return diags->error_count == earlier_errors;
}
