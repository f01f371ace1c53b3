#include "ir/verify.h"

#include "ir/analysis/cfg.h"
#include "ir/rules.h"
#include "ir/text.h"

#define RULE_ RULE_END
#define FIRST_FOUR(a, b, c, d, ...) {RULE_##a, RULE_##b, RULE_##c, RULE_##d}
#define OPERAND_RULES(...) FIRST_FOUR(__VA_ARGS__, , , , )

static const struct {
    enum ir_rule result, operands[5];
} signatures[IR_OP_COUNT] = {
#define IR_OP(name, text, result, operands, properties, kinds) \
    [IR_##name] = {RULE_##result, OPERAND_RULES operands},
#include "ir/ops.def"
#undef IR_OP
};

struct verifier {
    struct arena *arena;
    struct diagnostics *diags;
    const struct ir_function *fn;
    struct ir_dominators dom;
    bool *is_passed; /* by value id */
};

static void require(struct verifier *v, const struct ir_value *inst, bool holds, const char *rule)
{
    if (holds)
        return;
    struct text text = {v->arena};
    ir_print_inst(&text, inst);
    diag_error(v->diags, inst->loc, "invalid IR in '%s': %s: %s", v->fn->name, rule, text.data);
}

static bool obeys(const struct ir_value *inst, enum ir_type type, enum ir_rule rule)
{
    switch (rule) {
    case RULE_VOID:
    case RULE_PARTS: return type == IR_VOID;
    case RULE_I1: return type == IR_I1;
    case RULE_I32: return type == IR_I32;
    case RULE_I64: return type == IR_I64;
    case RULE_INT: return type != IR_VOID && !ir_types[type].is_float;
    case RULE_FLOAT: return ir_types[type].is_float;
    case RULE_SAME: return type == inst->type;
    case RULE_FIRST: return type == ir_operand(inst, 0)->type;
    case RULE_ADDRESS: return inst->attr.space && type == ir_address_type(inst->attr.space);
    case RULE_END: return false;
    default: return type != IR_VOID;
    }
}

static bool obeys_signature(const struct ir_value *inst)
{
    const enum ir_rule *rule = signatures[inst->op].operands;
    for (uint32_t i = 0; i < inst->operand_count; i++, rule += *rule != RULE_MORE) {
        if (!obeys(inst, ir_operand(inst, i)->type, *rule))
            return false;
    }
    return (*rule == RULE_END || *rule == RULE_MORE) &&
           obeys(inst, inst->type, signatures[inst->op].result) &&
           !strcmp(ir_kinds[inst->attr.kind].set, ir_ops[inst->op].kinds);
}

static bool call_matches(const struct ir_value *call)
{
    const struct ir_function *callee = call->attr.callee;
    bool matches = callee && call->operand_count == callee->parameters.count &&
                   call->part_count == callee->results.count;
    for (uint32_t i = 0; matches && i < call->operand_count; i++)
        matches = ir_operand(call, i)->type == callee->parameters.items[i]->type;
    for (uint32_t i = 0; matches && i < call->part_count; i++)
        matches = call->parts[i].type == callee->results.items[i];
    return matches;
}

static bool obeys_own_rule(const struct ir_function *fn, const struct ir_value *inst)
{
    unsigned bits = ir_type_bits(inst->type),
             source_bits = inst->operand_count ? ir_type_bits(ir_operand(inst, 0)->type) : 0;
    bool holds = true;
    switch (inst->op) {
    case IR_CONST:
    case IR_UNDEF:
    case IR_PARAMETER:
    case IR_PART: return false;
    case IR_ZEXT:
    case IR_SEXT: return bits > source_bits;
    case IR_TRUNC: return bits < source_bits;
    case IR_BITCAST: return bits == source_bits;
    case IR_PACK: return bits == 2 * source_bits;
    case IR_ADDRESS: return inst->attr.variable;
    case IR_LOAD: return inst->part_count && is_power_of_two(inst->attr.align);
    case IR_CALL: return call_matches(inst);
    case IR_GET:
    case IR_SET:
        return (uint64_t)inst->attr.imm < fn->mutables.count &&
               fn->mutables.items[inst->attr.imm].type ==
                   (inst->op == IR_GET ? inst : ir_operand(inst, 0))->type;
    case IR_PHI:
        for (uint32_t i = 0; i < inst->operand_count; i++)
            holds &= ir_operand(inst, i)->type == inst->type;
        return holds && inst->operand_count == inst->block->predecessors.count &&
               (!inst->prev || inst->prev->op == IR_PHI);
    case IR_RETURN:
        for (uint32_t i = 0; i < inst->operand_count && i < fn->results.count; i++)
            holds &= ir_operand(inst, i)->type == fn->results.items[i];
        return holds && inst->operand_count == fn->results.count;
    default: return true;
    }
}

static bool is_available(const struct verifier *v, const struct ir_use *use)
{
    const struct ir_value *definer = ir_definer(use->value);
    const struct ir_block *block = ir_use_block(use);
    if (definer->op == IR_CONST || definer->op == IR_UNDEF || definer->op == IR_PARAMETER ||
        !ir_is_reachable(&v->dom, block))
        return true;
    if (!definer->block || definer->block->function != v->fn ||
        !ir_is_reachable(&v->dom, definer->block))
        return false;
    if (definer->block == block && use->user->op != IR_PHI)
        return v->is_passed[definer->id];
    return ir_dominates(&v->dom, definer->block, block);
}

static void verify_block(struct verifier *v, const struct ir_block *block)
{
    if (!block->last) {
        diag_error(v->diags, v->fn->loc, "invalid IR in '%s': a block is empty", v->fn->name);
        return;
    }
    IR_EACH_INST (inst, block) {
        require(v, inst, ir_is(inst, OP_TERMINATOR) == !inst->next,
                "a terminator must end each block");
        bool is_well_typed = obeys_signature(inst) && obeys_own_rule(v->fn, inst);
        require(v, inst, is_well_typed, "wrong operands, types or attributes");
        for (uint32_t i = 0; is_well_typed && i < inst->operand_count; i++)
            require(v, inst, is_available(v, &inst->operands[i]),
                    "a definition must dominate its uses");
        v->is_passed[inst->id] = true;
    }
    unsigned expected = block->last->op == IR_BRANCH ? 2 : block->last->op == IR_JUMP;
    require(v, block->last,
            block->successor_count == expected &&
                (expected < 2 || block->successors[0] != block->successors[1]),
            "wrong successors");
    require(v, block->last, block != v->fn->entry || !block->predecessors.count,
            "the entry has a predecessor");
}

bool ir_verify(const struct ir_module *module, struct diagnostics *diags)
{
    uint32_t earlier_errors = diags->error_count;
    VEC_EACH (fn, &module->functions) {
        struct arena *arena = arena_new();
        struct verifier v = {arena, diags, *fn, ir_find_dominators(arena, *fn),
                             ARENA_ARRAY(arena, bool, (*fn)->value_count)};
        IR_EACH_BLOCK (block, *fn)
            verify_block(&v, block);
        arena_free(arena);
    }
    return diags->error_count == earlier_errors;
}
