/* The operations of ir/ops/arithmetic.def, in the types in which lowering and the passes make them.
 * Approximations and contraction are left out, since they have no one right result. */
#include "support/softfloat.h"
#include "tests/chains/chains.h"

enum {
#define IR_TYPE(name, ...) name = 1 << IR_##name,
#include "ir/types.def"
#undef IR_TYPE
    WORDS = I32 | I64,
    INTEGERS = I16 | WORDS,
    WIDE_FLOATS = F32 | F64,
    FLOATS = F16 | WIDE_FLOATS,
};

enum variation { FLUSHING = 1, DIRECTED = 2, EVERY_DIRECTION = 4 };

static const struct family {
    enum ir_op op;
    const char *signature; /* the result, then the operands: T, U, p for i1 and w for i32 */
    unsigned t, u;         /* sets of types */
    unsigned variations;
    int64_t imm;
} families[] = {
    {IR_ADD, "TTT", INTEGERS | I16X2},
    {IR_SUB, "TTT", INTEGERS},
    {IR_MUL, "TTT", INTEGERS},
    {IR_UMULHI, "TTT", INTEGERS},
    {IR_SMULHI, "TTT", INTEGERS},
    {IR_UDIV, "TTT", INTEGERS},
    {IR_SDIV, "TTT", INTEGERS},
    {IR_UREM, "TTT", INTEGERS},
    {IR_SREM, "TTT", INTEGERS},
    {IR_UMIN, "TTT", INTEGERS | I16X2},
    {IR_UMAX, "TTT", INTEGERS | I16X2},
    {IR_SMIN, "TTT", INTEGERS | I16X2},
    {IR_SMAX, "TTT", INTEGERS | I16X2},
    {IR_AND, "TTT", INTEGERS | I1},
    {IR_OR, "TTT", INTEGERS | I1},
    {IR_XOR, "TTT", INTEGERS | I1},
    {IR_SHL, "TTw", INTEGERS},
    {IR_LSHR, "TTw", INTEGERS},
    {IR_ASHR, "TTw", INTEGERS},
    {IR_POPCOUNT, "TT", WORDS},
    {IR_CLZ, "TT", WORDS},
    {IR_CTZ, "TT", I32},
    {IR_REVERSE, "TT", WORDS},
    {IR_FUNNEL, "TTTT", I32},
    {IR_PERMUTE, "TTTT", I32},
    {IR_DOT4, "TTTT", I32, .imm = 0},
    {IR_DOT4, "TTTT", I32, .imm = 1},
    {IR_DOT4, "TTTT", I32, .imm = 2},
    {IR_DOT4, "TTTT", I32, .imm = 3},
    {IR_ICMP, "pTT", INTEGERS},
    {IR_SELECT, "TpTT", I1 | INTEGERS | FLOATS},
    {IR_ZEXT, "UT", I1 | I8 | INTEGERS, INTEGERS},
    {IR_SEXT, "UT", I1 | I8 | INTEGERS, INTEGERS},
    {IR_TRUNC, "UT", INTEGERS, I1 | I8 | INTEGERS},
    {IR_BITCAST, "UT", INTEGERS, FLOATS | F16X2 | I16X2},
    {IR_BITCAST, "TU", INTEGERS, FLOATS | F16X2 | I16X2},
    {IR_PACK, "UTT", I8 | INTEGERS, INTEGERS},
    {IR_FADD, "TTT", FLOATS | F16X2, 0, FLUSHING | DIRECTED},
    {IR_FSUB, "TTT", FLOATS | F16X2, 0, FLUSHING | DIRECTED},
    {IR_FMUL, "TTT", FLOATS | F16X2, 0, FLUSHING | DIRECTED},
    {IR_FMA, "TTTT", FLOATS | F16X2, 0, FLUSHING | DIRECTED},
    {IR_FROUND, "TT", WIDE_FLOATS, 0, FLUSHING | EVERY_DIRECTION},
    {IR_FDIV, "TTT", WIDE_FLOATS, 0, FLUSHING},
    {IR_FSQRT, "TT", WIDE_FLOATS, 0, FLUSHING},
    {IR_FMIN, "TTT", FLOATS | F16X2, 0, FLUSHING},
    {IR_FMAX, "TTT", FLOATS | F16X2, 0, FLUSHING},
    {IR_FCMP, "pTT", FLOATS, 0, FLUSHING},
    {IR_FCONVERT, "TU", F32, F64, FLUSHING},
    {IR_FCONVERT, "TU", F32, F16},
    {IR_FCONVERT, "UT", F32, F16 | F64},
    {IR_FFLUSH, "TT", FLOATS},
    {IR_FSCALE, "TTw", WIDE_FLOATS},
    {IR_FEXPONENT, "wT", WIDE_FLOATS},
    {IR_FCLASS, "pT", WIDE_FLOATS, .imm = FLOAT_ANY_NAN},
    {IR_FCLASS, "pT", WIDE_FLOATS, .imm = FLOAT_ANY_INFINITY},
    {IR_FCLASS, "pT", WIDE_FLOATS, .imm = FLOAT_ANY_FINITE},
    {IR_FCLASS, "pT", WIDE_FLOATS, .imm = FLOAT_ANY_FINITE | FLOAT_ANY_INFINITY},
    {IR_FCLASS, "pT", WIDE_FLOATS, .imm = FLOAT_ANY_SUBNORMAL},
    {IR_FCLASS, "pT", WIDE_FLOATS, .imm = FLOAT_ANY_NORMAL | FLOAT_ANY_ZERO},
    {IR_FCLASS, "pT", WIDE_FLOATS, .imm = FLOAT_ANY_NORMAL | FLOAT_ANY_SUBNORMAL},
    {IR_STOF, "TU", WIDE_FLOATS, WORDS},
    {IR_UTOF, "TU", WIDE_FLOATS, WORDS},
    {IR_FTOS, "UT", WIDE_FLOATS, WORDS},
    {IR_FTOU, "UT", WIDE_FLOATS, WORDS},
    {IR_FNEG, "TT", FLOATS | F16X2},
    {IR_FABS, "TT", FLOATS | F16X2},
    {IR_COPYSIGN, "TTT", FLOATS | F16X2},
};

static enum ir_type type_of(char letter, enum ir_type t, enum ir_type u)
{
    return letter == 'T' ? t : letter == 'U' ? u : letter == 'p' ? IR_I1 : IR_I32;
}

static bool has_fitting_widths(const struct form *form)
{
    unsigned to = ir_type_bits(form->type), from = ir_type_bits(form->operands[0]);
    switch (form->op) {
    case IR_ZEXT:
    case IR_SEXT: return to > from;
    case IR_TRUNC: return to < from;
    case IR_BITCAST: return to == from;
    case IR_PACK: return to == 2 * from;
    default: return true;
    }
}

/* Directed arithmetic is one assembly statement, so one direction stands for all. */
static bool takes_rounding(const struct family *family, enum ir_type t, enum ir_rounding rounding)
{
    return rounding == IR_NEAREST || family->variations & EVERY_DIRECTION ||
           (family->variations & DIRECTED && 1 << t & WIDE_FLOATS && rounding == IR_DOWN);
}

static void add_variations(struct arena *arena, form_list *forms, const struct family *family,
                           enum ir_type t, struct form form)
{
    bool may_flush = family->variations & FLUSHING && 1 << t & (F16 | F32);
    for (unsigned kind = 0; kind < IR_KIND_COUNT; kind++) {
        for (unsigned rounding = IR_NEAREST; rounding <= IR_UP; rounding++) {
            if (strcmp(ir_kinds[kind].set, ir_ops[form.op].kinds) != 0 ||
                !takes_rounding(family, t, rounding))
                continue;
            form.attr = (struct ir_attributes){family->imm, .kind = kind, .rounding = rounding};
            VEC_PUSH(arena, forms, form);
            form.attr.flags = IR_FTZ;
            if (may_flush)
                VEC_PUSH(arena, forms, form);
        }
    }
}

form_list list_forms(struct arena *arena)
{
    form_list forms = {0};
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        for (unsigned both = 0; both < IR_TYPE_COUNT * IR_TYPE_COUNT; both++) {
            enum ir_type t = both / IR_TYPE_COUNT, u = both % IR_TYPE_COUNT;
            struct form form = {family->op, type_of(family->signature[0], t, u)};
            for (const char *letter = family->signature + 1; *letter; letter++)
                form.operands[form.operand_count++] = type_of(*letter, t, u);
            if (family->t >> t & (family->u ? family->u : VOID) >> u & 1 &&
                has_fitting_widths(&form))
                add_variations(arena, &forms, family, t, form);
        }
    }
    return forms;
}
