/* Rules for comparisons and selections. */
#include "ir/formats.h"
#include "ir/opt/rules.h"

static const struct {
    enum ir_kind opposite, swapped, as_unsigned;
} conditions[IR_KIND_COUNT] = {
    [IR_EQ] = {IR_NE, IR_EQ, IR_EQ},
    [IR_NE] = {IR_EQ, IR_NE, IR_NE},
    [IR_ULT] = {IR_UGE, IR_UGT, IR_ULT},
    [IR_ULE] = {IR_UGT, IR_UGE, IR_ULE},
    [IR_UGT] = {IR_ULE, IR_ULT, IR_UGT},
    [IR_UGE] = {IR_ULT, IR_ULE, IR_UGE},
    [IR_SLT] = {IR_SGE, IR_SGT, IR_ULT},
    [IR_SLE] = {IR_SGT, IR_SGE, IR_ULE},
    [IR_SGT] = {IR_SLE, IR_SLT, IR_UGT},
    [IR_SGE] = {IR_SLT, IR_SLE, IR_UGE},
    [IR_FOEQ] = {IR_FUNE},
    [IR_FONE] = {IR_FUEQ},
    [IR_FOLT] = {IR_FUGE},
    [IR_FOLE] = {IR_FUGT},
    [IR_FOGT] = {IR_FULE},
    [IR_FOGE] = {IR_FULT},
    [IR_FORD] = {IR_FUNO},
    [IR_FUNO] = {IR_FORD},
    [IR_FUNE] = {IR_FOEQ},
    [IR_FUEQ] = {IR_FONE},
    [IR_FUGE] = {IR_FOLT},
    [IR_FUGT] = {IR_FOLE},
    [IR_FULE] = {IR_FOGT},
    [IR_FULT] = {IR_FOGE},
};

enum ir_kind ir_opposite(enum ir_kind condition)
{
    return conditions[condition].opposite;
}

static struct ir_value *by_range(struct ir_builder *b, enum ir_kind kind, uint64_t largest,
                                 uint64_t c)
{
    bool is_strict = kind == IR_ULT || kind == IR_UGE;
    if (is_strict && !c)
        return ir_bool(b, kind == IR_UGE);
    if (largest < c || (largest == c && (kind == IR_ULE || kind == IR_UGT)))
        return ir_bool(b, kind == IR_NE || kind == IR_ULT || kind == IR_ULE);
    return NULL;
}

static struct ir_value *compare_constant(struct ir_builder *b, enum ir_kind kind,
                                         struct ir_value *x, struct ir_value *y)
{
    uint64_t c = ir_const_bits(y), largest = ir_known_bits(x).largest,
             half = low_mask(ir_type_bits(x->type) - 1);
    if (kind == conditions[kind].as_unsigned || (largest <= half && c <= half)) {
        struct ir_value *known = by_range(b, conditions[kind].as_unsigned, largest, c);
        if (known)
            return known;
    }
    if (x->op == IR_SELECT && ir_is_const(ir_right(x)) && ir_is_const(ir_operand(x, 2))) {
        struct ir_value *if_true = ir_icmp(b, kind, ir_right(x), y);
        return ir_select(b, ir_left(x), if_true, ir_icmp(b, kind, ir_operand(x, 2), y));
    }
    if (x->type == IR_I1 && (kind == IR_EQ || kind == IR_NE))
        return (kind == IR_EQ) == c ? x : ir_not(b, x);
    bool narrows = x->op == IR_ZEXT && (x->type == IR_I64 || ir_left(x)->type == IR_I1);
    if (narrows && c <= low_mask(ir_type_bits(ir_left(x)->type)))
        return ir_icmp_imm(b, conditions[kind].as_unsigned, ir_left(x), c);
    if (x->op == IR_SEXT && ir_left(x)->type == IR_I32 && ir_fits_signed(y, 32))
        return ir_icmp_imm(b, kind, ir_left(x), c);
    return NULL;
}

static struct ir_value *compare(struct ir_builder *b, struct ir_value *inst)
{
    enum ir_kind kind = inst->attr.kind;
    struct ir_value *x = ir_left(inst), *y = ir_right(inst);
    if (ir_is_const(x))
        return ir_icmp(b, conditions[kind].swapped, y, x);
    if (ir_is_const(y))
        return compare_constant(b, kind, x, y);
    if (x == y)
        return ir_icmp_imm(b, kind, ir_i32(b, 0), 0);
    if (x->op == y->op && (x->op == IR_ZEXT || x->op == IR_SEXT) && ir_left(x)->type == IR_I32 &&
        ir_left(y)->type == IR_I32)
        return ir_icmp(b, x->op == IR_ZEXT ? conditions[kind].as_unsigned : kind, ir_left(x),
                       ir_left(y));
    return NULL;
}

static struct ir_value *select_truth(struct ir_builder *b, struct ir_value *condition,
                                     struct ir_value *x, struct ir_value *y)
{
    if (ir_is_const(x))
        return ir_const_bits(x) ? ir_or(b, condition, y) : ir_and(b, ir_not(b, condition), y);
    if (ir_is_const(y))
        return ir_const_bits(y) ? ir_or(b, ir_not(b, condition), x) : ir_and(b, condition, x);
    return NULL;
}

/* A word or its complement, by one bit of another: how CUB matches digits across a warp. That bit,
 * spread over a word, serves the test too. */
static struct ir_value *complement_by_bit(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *test = ir_left(inst), *x = ir_operand(inst, 1), *y = ir_operand(inst, 2);
    bool negates_if_true = ir_is_not(x) && ir_left(x) == y;
    uint64_t bit;
    if (inst->type != IR_I32 || !(negates_if_true || (ir_is_not(y) && ir_left(y) == x)) ||
        test->op != IR_ICMP || (test->attr.kind != IR_EQ && test->attr.kind != IR_NE) ||
        !ir_is_const_of(ir_right(test), 0) || ir_left(test)->type != IR_I32 ||
        !ir_matches(ir_left(test), IR_AND, &bit) || !is_power_of_two(bit))
        return NULL;
    struct ir_value *masked = ir_left(test);
    struct ir_builder at_mask = ir_builder_before(masked);
    struct ir_value *spread =
        ir_field(&at_mask, ir_left(masked), (unsigned)__builtin_ctzll(bit), 1, true);
    IR_EACH_USE (use, masked) {
        const struct ir_value *user = use->user;
        if (user->op == IR_ICMP && ir_is_const_of(ir_right(user), 0) &&
            (user->attr.kind == IR_EQ || user->attr.kind == IR_NE))
            ir_set_use(use, spread);
    }
    struct ir_value *result = ir_xor(b, negates_if_true ? y : x, spread);
    return negates_if_true == (test->attr.kind == IR_NE) ? result : ir_not(b, result);
}

static struct ir_value *choose(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *condition = ir_left(inst), *x = ir_operand(inst, 1), *y = ir_operand(inst, 2);
    if (ir_is_const(condition))
        return ir_const_bits(condition) ? x : y;
    if (x == y || y->op == IR_UNDEF || x->op == IR_UNDEF)
        return x->op == IR_UNDEF ? y : x;
    if (ir_is_not(condition))
        return ir_select(b, ir_left(condition), y, x);
    if (x->op == IR_SELECT && ir_left(x) == condition)
        return ir_select(b, condition, ir_operand(x, 1), y);
    if (y->op == IR_SELECT && ir_left(y) == condition)
        return ir_select(b, condition, x, ir_operand(y, 2));
    if (x->op == IR_BITCAST && ir_types[ir_left(x)->type].is_float &&
        (ir_is_const(y) || (y->op == IR_BITCAST && ir_left(y)->type == ir_left(x)->type)))
        return ir_bitcast(
            b, ir_select(b, condition, ir_left(x), ir_bitcast(b, y, ir_left(x)->type)), inst->type);
    return inst->type == IR_I1 ? select_truth(b, condition, x, y) : complement_by_bit(b, inst);
}

struct ir_value *ir_simplify_condition(struct ir_builder *b, struct ir_value *inst)
{
    return inst->op == IR_ICMP ? compare(b, inst) : choose(b, inst);
}
