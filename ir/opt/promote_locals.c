/* Keeps a local variable in registers if every access to it has a constant offset. The variable is
 * cut wherever an access starts or ends. Arguments and results of inlined calls go this way. */
#include "ir/pass.h"
#include "ir/ssa.h"
#include "support/bitset.h"

enum { LARGEST_PROMOTED = 1 << 15 };

struct candidate {
    bool stays;
    struct bitset cuts;
    uint32_t *mutables; /* by offset: the piece's, plus one */
};

static enum ir_type element_type(const struct ir_value *access)
{
    return access->op == IR_LOAD ? access->parts->type : ir_operand(access, 1)->type;
}

static bool names_local(const struct ir_value *inst)
{
    return inst->attr.variable && inst->attr.variable->space == IR_LOCAL;
}

static void note_use(struct arena *arena, struct candidate *candidate, const struct ir_value *inst)
{
    uint64_t size = inst->attr.variable->size, first = (uint64_t)inst->attr.imm;
    candidate->stays |= (inst->op != IR_LOAD && inst->op != IR_STORE) || size > LARGEST_PROMOTED;
    if (candidate->stays)
        return;
    unsigned step = ir_type_bits(element_type(inst)) / 8;
    candidate->stays = !ir_is_const_of(ir_operand(inst, 0), 0) || first > size ||
                       first + ir_access_size(inst) > size || first % step;
    if (!candidate->mutables) {
        candidate->cuts = bitset_new(arena, (uint32_t)size + 1);
        candidate->mutables = ARENA_ARRAY(arena, uint32_t, size);
    }
    for (uint64_t cut = first; !candidate->stays && cut <= first + ir_access_size(inst);
         cut += step)
        bitset_add(candidate->cuts, (uint32_t)cut);
}

static bool is_cut(const struct candidate *candidate, uint32_t first, uint32_t size)
{
    return bitset_next(candidate->cuts, first + 1) < first + size;
}

static uint32_t piece(struct ir_builder *b, struct candidate *candidate, uint32_t first,
                      uint32_t size)
{
    if (!candidate->mutables[first])
        candidate->mutables[first] = ir_add_mutable(b->function, ir_int_type(8 * size), NULL) + 1;
    return candidate->mutables[first] - 1;
}

static struct ir_value *read_pieces(struct ir_builder *b, struct candidate *candidate,
                                    uint32_t first, uint32_t size)
{
    if (!is_cut(candidate, first, size))
        return ir_get(b, piece(b, candidate, first, size));
    struct ir_value *halves[2];
    for (unsigned i = 0; i < 2; i++)
        halves[i] = read_pieces(b, candidate, first + i * size / 2, size / 2);
    return ir_pack(b, halves, 2);
}

static void write_pieces(struct ir_builder *b, struct candidate *candidate, uint32_t first,
                         struct ir_value *value)
{
    uint32_t size = ir_type_bits(value->type) / 8;
    if (!is_cut(candidate, first, size)) {
        ir_set(b, piece(b, candidate, first, size), ir_as_int(b, value));
        return;
    }
    for (unsigned i = 0; i < 2; i++)
        write_pieces(b, candidate, first + i * size / 2,
                     ir_extract(b, value, 4 * size * i, ir_int_type(4 * size)));
}

static void promote(struct candidate *candidate, struct ir_value *access)
{
    struct ir_builder b = ir_builder_before(access);
    uint32_t first = (uint32_t)access->attr.imm, step = ir_type_bits(element_type(access)) / 8;
    for (uint32_t i = 0; i < access->part_count; i++)
        ir_replace_uses(&access->parts[i],
                        ir_bitcast(&b, read_pieces(&b, candidate, first + i * step, step),
                                   element_type(access)));
    for (uint32_t i = 1; i < access->operand_count; i++)
        write_pieces(&b, candidate, first + (i - 1) * step, ir_operand(access, i));
    ir_remove(access);
}

bool ir_promote_locals(struct ir_function *fn, struct ir_pass_context *context)
{
    if (!fn->locals.count)
        return false;
    struct candidate *candidates =
        ARENA_ARRAY(context->scratch, struct candidate, fn->module->variable_count);
    ir_value_list uses = ir_collect(context->scratch, fn, names_local);
    VEC_EACH (use, &uses)
        note_use(context->scratch, &candidates[(*use)->attr.variable->id], *use);
    bool changed = false;
    VEC_EACH (use, &uses) {
        struct candidate *candidate = &candidates[(*use)->attr.variable->id];
        if (!candidate->stays)
            promote(candidate, *use);
        changed |= !candidate->stays;
    }
    uint32_t kept = 0;
    VEC_EACH (local, &fn->locals) {
        if (candidates[(*local)->id].stays)
            fn->locals.items[kept++] = *local;
    }
    fn->locals.count = kept;
    if (changed)
        ir_build_ssa(fn);
    return changed;
}
