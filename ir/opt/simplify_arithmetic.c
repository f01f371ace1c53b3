/* Rules for integer arithmetic, logic and shifts. */
#include "ir/opt/rules.h"

static struct ir_value *add_constant(struct ir_builder *b, struct ir_value *x, uint64_t c)
{
    uint64_t inner;
    if (ir_matches(x, IR_ADD, &inner))
        return ir_add_imm(b, ir_left(x), inner + c);
    if (x->op == IR_SUB && ir_is_const(ir_left(x)))
        return ir_sub(b, ir_const(b, x->type, ir_const_bits(ir_left(x)) + c), ir_right(x));
    return c ? NULL : x;
}

static struct ir_value *scale(struct ir_builder *b, struct ir_value *inst, uint64_t factor)
{
    struct ir_value *x = ir_left(inst);
    uint64_t inner;
    if (ir_matches(x, IR_ADD, &inner) && ir_has_one_use(x))
        return ir_add_imm(b, ir_binary(b, inst->op, ir_left(x), ir_right(inst)), inner * factor);
    if (ir_matches(x, IR_MUL, &inner) && ir_has_one_use(x))
        return ir_mul_imm(b, ir_left(x), inner * factor);
    return NULL;
}

static struct ir_value *and_constant(struct ir_builder *b, struct ir_value *x, uint64_t c)
{
    uint64_t inner, ones = ir_known_bits(x).ones;
    if (!(ones & c))
        return ir_const(b, x->type, 0);
    if (!(ones & ~c))
        return x;
    if (ir_matches(x, IR_AND, &inner))
        return ir_and_imm(b, ir_left(x), inner & c);
    for (unsigned i = 0; (x->op == IR_OR || x->op == IR_XOR) && i < 2; i++) {
        if (!(ir_known_bits(ir_operand(x, i)).ones & c))
            return ir_and_imm(b, ir_operand(x, !i), c);
    }
    if (ir_matches(x, IR_ASHR, &inner) && inner < ir_type_bits(x->type) &&
        c <= low_mask(ir_type_bits(x->type)) >> inner)
        return ir_and_imm(b, ir_lshr(b, ir_left(x), ir_right(x)), c);
    /* Some targets pick an operand's low byte for free. */
    if (ir_matches(x, IR_SHL, &inner) && inner < 8 && c == 0xffu << inner && ir_has_one_use(x))
        return ir_shl(b, ir_and_imm(b, ir_left(x), 0xff), ir_right(x));
    return NULL;
}

static struct ir_value *shift_constant(struct ir_builder *b, struct ir_value *inst, uint64_t c)
{
    struct ir_value *x = ir_left(inst);
    unsigned width = ir_type_bits(x->type);
    uint64_t inner;
    if (!c || c >= width)
        return c ? ir_binary(b, inst->op, x, ir_i32(b, c % width)) : x;
    if (ir_matches(x, inst->op, &inner) && inner < width) {
        if (inner + c >= width && inst->op != IR_ASHR)
            return ir_const(b, x->type, 0);
        return ir_binary(b, inst->op, ir_left(x),
                         ir_i32(b, (uint32_t)min_u64(inner + c, width - 1)));
    }
    if (inst->op == IR_SHL) {
        if (x->op == IR_LSHR && ir_right(x) == ir_right(inst))
            return ir_and_imm(b, ir_left(x), UINT64_MAX << c);
        /* Arithmetic that cannot overflow 32 bits needs no more. */
        if (x->op == IR_ZEXT && ir_left(x)->type == IR_I32 && c < 32 &&
            ir_known_bits(x).largest <= UINT32_MAX >> c)
            return ir_resize(b, ir_shl(b, ir_left(x), ir_right(inst)), IR_I64);
        return scale(b, inst, UINT64_C(1) << c);
    }
    if (inst->op == IR_ASHR)
        return ir_is_nonnegative(x) ? ir_lshr(b, x, ir_right(inst)) : NULL;
    if (x->op == IR_PACK && c >= width / 2)
        return ir_resize(b, ir_lshr_imm(b, ir_right(x), c - width / 2), x->type);
    if (x->op == IR_SHL && ir_right(x) == ir_right(inst))
        return ir_and_imm(b, ir_left(x), low_mask(width) >> c);
    return ir_known_bits(x).largest >> c ? NULL : ir_const(b, x->type, 0);
}

static struct ir_value *multiply_constant(struct ir_builder *b, struct ir_value *inst, uint64_t c)
{
    if (!c)
        return ir_right(inst);
    if (is_power_of_two(c))
        return ir_shl_imm(b, ir_left(inst), (uint64_t)__builtin_ctzll(c));
    return scale(b, inst, c);
}

static struct ir_value *with_constant(struct ir_builder *b, struct ir_value *inst, uint64_t c)
{
    struct ir_value *x = ir_left(inst);
    uint64_t inner;
    switch (inst->op) {
    case IR_ADD: return add_constant(b, x, c);
    case IR_SUB: return ir_add_imm(b, x, -c);
    case IR_MUL: return multiply_constant(b, inst, c);
    case IR_AND: return and_constant(b, x, c);
    case IR_OR:
        if (!c || ir_is_const_of(ir_right(inst), -1))
            return c ? ir_right(inst) : x;
        return ir_matches(x, IR_OR, &inner) ? ir_or_imm(b, ir_left(x), inner | c) : NULL;
    case IR_XOR:
        if (inst->type == IR_I1 && c && (x->op == IR_ICMP || x->op == IR_FCMP) &&
            ir_has_one_use(x)) {
            x->attr.kind = ir_opposite(x->attr.kind);
            return x;
        }
        return !c ? x : ir_matches(x, IR_XOR, &inner) ? ir_xor_imm(b, ir_left(x), inner ^ c) : NULL;
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR: return shift_constant(b, inst, c);
    case IR_UDIV:
        return is_power_of_two(c) ? ir_lshr_imm(b, x, (uint64_t)__builtin_ctzll(c)) : NULL;
    case IR_UREM: return is_power_of_two(c) ? ir_and_imm(b, x, c - 1) : NULL;
    case IR_UMIN: return ir_known_bits(x).largest <= c ? x : NULL;
    case IR_SMAX: return !c && ir_is_nonnegative(x) ? x : NULL;
    default: return NULL;
    }
}

/* How many times `unit` the value is, or 0. */
static uint64_t count_of(const struct ir_value *value, const struct ir_value *unit)
{
    uint64_t c;
    if (ir_matches(value, IR_SHL, &c) && ir_left(value) == unit && ir_has_one_use(value))
        return UINT64_C(1) << c % 32;
    if (ir_matches(value, IR_MUL, &c) && ir_left(value) == unit && ir_has_one_use(value))
        return c;
    return value == unit;
}

/* In an unrolled loop, nvcc adds a stride again for each earlier round. */
static struct ir_value *add_again(struct ir_builder *b, struct ir_value *sum, struct ir_value *step)
{
    if (sum->op != IR_ADD || sum->type != IR_I32 || !ir_has_one_use(sum))
        return NULL;
    for (unsigned i = 0; i < 2; i++) {
        uint64_t count = count_of(ir_operand(sum, i), step);
        if (count)
            return ir_add(b, ir_operand(sum, !i), ir_mul_imm(b, step, count + 1));
    }
    return NULL;
}

static struct ir_value *add(struct ir_builder *b, struct ir_value *inst)
{
    uint64_t c;
    for (unsigned i = 0; i < 2; i++) {
        struct ir_value *x = ir_operand(inst, i), *y = ir_operand(inst, !i);
        if (ir_matches(x, IR_ADD, &c) && ir_has_one_use(x))
            return ir_add_imm(b, ir_add(b, ir_left(x), y), c);
        if (x->op == IR_SUB && ir_is_const_of(ir_left(x), 0))
            return ir_sub(b, y, ir_right(x));
        struct ir_value *sum = add_again(b, x, y);
        if (sum)
            return sum;
    }
    return NULL;
}

static struct ir_value *subtract(struct ir_builder *b, struct ir_value *x, struct ir_value *y)
{
    if (x == y)
        return ir_const(b, x->type, 0);
    uint64_t mask;
    if (ir_matches(y, IR_AND, &mask) && ir_left(y) == x)
        return ir_and_imm(b, x, ~mask);
    if (x->op == IR_ADD && (ir_left(x) == y || ir_right(x) == y))
        return ir_left(x) == y ? ir_right(x) : ir_left(x);
    return y->op == IR_SUB && ir_is_const_of(ir_left(y), 0) ? ir_add(b, x, ir_right(y)) : NULL;
}

static struct ir_value *shift(struct ir_builder *b, struct ir_value *inst)
{
    uint64_t mask;
    if (ir_matches(ir_right(inst), IR_AND, &mask) && !(~mask & (ir_type_bits(inst->type) - 1)))
        return ir_binary(b, inst->op, ir_left(inst), ir_left(ir_right(inst)));
    return ir_is_const_of(ir_left(inst), 0) ? ir_left(inst) : NULL;
}

static struct ir_value *on_three(struct ir_value *inst)
{
    const struct ir_value *control = ir_operand(inst, 2);
    if (inst->op == IR_FUNNEL && ir_is_const(control) && ir_const_bits(control) % 32 == 0)
        return ir_right(inst);
    if (inst->op == IR_PERMUTE &&
        (ir_is_const_of(control, 0x03020100) || ir_is_const_of(control, 0x07060504)))
        return ir_operand(inst, ir_is_const_of(control, 0x03020100));
    return NULL;
}

struct ir_value *ir_simplify_arithmetic(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *x = ir_left(inst), *y = ir_right(inst);
    if (inst->operand_count == 3)
        return on_three(inst);
    if ((inst->op == IR_SDIV || inst->op == IR_SREM) && ir_is_nonnegative(x) &&
        ir_is_nonnegative(y))
        return ir_binary(b, inst->op == IR_SDIV ? IR_UDIV : IR_UREM, x, y);
    if (ir_is_const(y))
        return with_constant(b, inst, ir_const_bits(y));
    switch (inst->op) {
    case IR_ADD: return add(b, inst);
    case IR_SUB: return subtract(b, x, y);
    case IR_AND:
    case IR_OR: return x == y ? x : NULL;
    case IR_XOR: return x == y ? ir_const(b, x->type, 0) : NULL;
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR: return shift(b, inst);
    default: return NULL;
    }
}
