/* Rules for changes of width and type. PTX moves everything through integer registers, and most of
 * those moves cancel. */
#include "ir/opt/rules.h"

static struct ir_value *truncate(struct ir_builder *b, struct ir_value *x, enum ir_type type)
{
    unsigned bits = ir_type_bits(type);
    uint64_t c;
    switch (x->op) {
    case IR_ZEXT:
    case IR_TRUNC: return ir_resize(b, ir_left(x), type);
    case IR_SEXT: return ir_resize_signed(b, ir_left(x), type);
    case IR_PACK: return ir_resize(b, ir_left(x), type);
    case IR_WINDOW: return x->attr.space == IR_PARAM ? NULL : ir_const(b, type, 0);
    case IR_AND:
        return ir_matches(x, IR_AND, &c) && !(~c & low_mask(bits)) ? ir_resize(b, ir_left(x), type)
                                                                   : NULL;
    case IR_ADD:
    case IR_OR:
        for (unsigned i = 0; i < 2; i++) {
            const struct ir_value *other = ir_operand(x, !i);
            bool is_window = other->op == IR_WINDOW && other->attr.space != IR_PARAM;
            if (is_window || !(ir_known_bits(other).ones & low_mask(bits)))
                return ir_resize(b, ir_operand(x, i), type);
        }
        if (ir_matches(x, IR_ADD, &c) && x->type == IR_I64 && type == IR_I32)
            return ir_add_imm(b, ir_resize(b, ir_left(x), type), c);
        return NULL;
    case IR_LSHR:
        if (ir_matches(x, IR_LSHR, &c) && ir_left(x)->op == IR_PACK &&
            c + bits <= ir_type_bits(x->type) / 2)
            return ir_extract(b, ir_left(ir_left(x)), (unsigned)c, type);
        return NULL;
    default: return NULL;
    }
}

static struct ir_value *extend(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *x = ir_left(inst);
    if (x->op == IR_ZEXT || x->op == inst->op)
        return ir_convert(b, x->op, ir_left(x), inst->type);
    if (inst->op == IR_SEXT)
        return ir_is_nonnegative(x) ? ir_resize(b, x, inst->type) : NULL;
    if (x->op == IR_TRUNC && ir_left(x)->type == inst->type && inst->type != IR_I64)
        return ir_and_imm(b, ir_left(x), low_mask(ir_type_bits(x->type)));
    return NULL;
}

/* The wider value that `piece` is cut from, and where. */
static struct ir_value *cut_from(struct ir_value *piece, uint64_t *first_bit)
{
    if (piece->op != IR_TRUNC)
        return NULL;
    *first_bit = 0;
    return ir_matches(ir_left(piece), IR_LSHR, first_bit) ? ir_left(ir_left(piece))
                                                          : ir_left(piece);
}

static struct ir_value *pack(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *low = ir_left(inst), *high = ir_right(inst);
    if (high->op == IR_UNDEF || ir_is_const_of(high, 0))
        return ir_resize(b, low, inst->type);
    uint64_t low_bit, high_bit;
    struct ir_value *whole = cut_from(low, &low_bit);
    if (whole && whole == cut_from(high, &high_bit) &&
        high_bit == low_bit + ir_type_bits(low->type) && high_bit < ir_type_bits(whole->type))
        return ir_extract(b, whole, (unsigned)low_bit, inst->type);
    return NULL;
}

struct ir_value *ir_simplify_cast(struct ir_builder *b, struct ir_value *inst)
{
    struct ir_value *x = ir_left(inst);
    if (x->op == IR_UNDEF && (inst->op == IR_TRUNC || inst->op == IR_BITCAST))
        return ir_undefined(b->function, inst->type);
    switch (inst->op) {
    case IR_TRUNC: return truncate(b, x, inst->type);
    case IR_BITCAST:
        return x->op == IR_BITCAST || x->type == inst->type ? ir_bitcast(b, x, inst->type) : NULL;
    case IR_PACK: return pack(b, inst);
    default: return extend(b, inst);
    }
}
