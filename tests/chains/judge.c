/* Compares a chain's results with ir_evaluate's, as far as docs/semantics.md fixes them. */
#include "ir/eval.h"
#include "tests/chains/chains.h"

#include <inttypes.h>

/* How much of a value is fixed. */
enum certainty { EXACT, BUT_FOR_NAN_BITS, OPEN };

struct value {
    uint64_t bits;
    enum certainty certainty;
};

/* As much of an instruction as ir_evaluate looks at. */
struct model {
    struct ir_value inst, operands[MOST_OPERANDS];
    struct ir_use uses[MOST_OPERANDS];
};

static void make_model(struct model *model, const struct form *form)
{
    model->inst = (struct ir_value){form->op, form->type, .operand_count = form->operand_count,
                                    .operands = model->uses, .attr = form->attr};
    for (unsigned i = 0; i < form->operand_count; i++) {
        model->operands[i].type = form->operands[i];
        model->uses[i].value = &model->operands[i];
    }
}

static bool has_nan(enum ir_type type, uint64_t bits)
{
    return ir_types[type].is_float && (float_is_nan(ir_float_format(type), bits) ||
                                       (type == IR_F16X2 && float_is_nan(FLOAT_F16, bits >> 16)));
}

/* AMD may round up to the smallest normal number where NVIDIA flushes. */
static bool is_on_flushing_edge(const struct ir_value *inst, const uint64_t *x, uint64_t result)
{
    enum float_format format = ir_float_format(inst->type);
    uint64_t sign = float_sign_bit(format), flushed[MOST_OPERANDS];
    if (!(inst->attr.flags & IR_FTZ) || inst->op == IR_FCMP || result & ~sign)
        return false;
    struct ir_value keeping = *inst;
    keeping.attr.flags = 0;
    for (unsigned i = 0; i < inst->operand_count; i++)
        flushed[i] = float_flush(ir_float_format(ir_operand(inst, i)->type), x[i]);
    return (ir_evaluate(&keeping, flushed) & ~sign) == UINT64_C(1) << float_fraction_bits(format);
}

static enum certainty certainty_of(const struct ir_value *inst, const struct value *x,
                                   uint64_t result)
{
    switch (inst->op) {
    case IR_UDIV:
    case IR_SDIV:
    case IR_UREM:
    case IR_SREM: return x[1].bits ? EXACT : OPEN;
    case IR_SELECT: return x[x[0].bits ? 1 : 2].certainty;
    case IR_BITCAST: return x[0].certainty ? OPEN : EXACT;
    case IR_COPYSIGN: return x[1].certainty ? OPEN : x[0].certainty;
    case IR_FNEG:
    case IR_FABS: return x[0].certainty;
    default: return has_nan(inst->type, result) ? BUT_FOR_NAN_BITS : EXACT;
    }
}

static struct value evaluate_step(const struct ir_value *inst, const struct value *x)
{
    uint64_t bits[] = {x[0].bits, x[1].bits, x[2].bits}, result = ir_evaluate(inst, bits);
    return (struct value){
        result, is_on_flushing_edge(inst, bits, result) ? OPEN : certainty_of(inst, x, result)};
}

static struct value value_of(const struct batch *batch, struct operand operand, unsigned row,
                             const struct value *steps)
{
    if (operand.source == STEP)
        return steps[operand.number];
    return (struct value){operand.source == INPUT
                              ? batch->rows[row].inputs[operand.type][operand.number]
                              : operand.number};
}

/* False where the result is open. */
static bool evaluate(const struct batch *batch, const struct chain *chain,
                     const struct model *models, unsigned row, struct value *steps)
{
    for (unsigned s = 0; s < chain->length; s++) {
        struct value x[MOST_OPERANDS] = {0};
        for (unsigned i = 0; i < chain->steps[s].form->operand_count; i++)
            x[i] = value_of(batch, chain->steps[s].operands[i], row, steps);
        steps[s] = evaluate_step(&models[s].inst, x);
        if (steps[s].certainty == OPEN)
            return false;
    }
    return true;
}

static bool agrees(enum ir_type type, struct value expected, uint64_t got)
{
    if (expected.certainty == EXACT || type != IR_F16X2)
        return got == expected.bits ||
               (expected.certainty && has_nan(type, expected.bits) && has_nan(type, got));
    return agrees(IR_F16, (struct value){expected.bits & 0xffff, BUT_FOR_NAN_BITS}, got & 0xffff) &&
           agrees(IR_F16, (struct value){expected.bits >> 16, BUT_FOR_NAN_BITS}, got >> 16);
}

static void describe_form(struct text *out, const struct form *form)
{
    static const char *const directions[] = {
        [IR_NEAREST] = "", [IR_TOWARD_ZERO] = ".zero", [IR_DOWN] = ".down", [IR_UP] = ".up"};
    text_printf(out, "%s = %s%s%s%s%s", ir_types[form->type].name, ir_ops[form->op].name,
                form->attr.kind ? "." : "", ir_kinds[form->attr.kind].name,
                directions[form->attr.rounding], form->attr.flags ? ".ftz" : "");
    if (form->attr.imm)
        text_printf(out, ".%#" PRIx64, form->attr.imm);
}

/* Varying inputs are v0 to v2, and uniform ones u3 to u5. */
static void describe(struct text *out, const struct batch *batch, const struct chain *chain,
                     unsigned row, const struct value *steps)
{
    for (unsigned s = 0; s < chain->length; s++) {
        text_printf(out, "%%%u:", s);
        describe_form(out, chain->steps[s].form);
        for (unsigned i = 0; i < chain->steps[s].form->operand_count; i++) {
            struct operand operand = chain->steps[s].operands[i];
            text_puts(out, " ");
            if (operand.source == STEP)
                text_printf(out, "%%%" PRIu64 "=", operand.number);
            else if (operand.source == INPUT)
                text_printf(out, "%c%" PRIu64 "=", operand.number < VARYING_INPUTS ? 'v' : 'u',
                            operand.number);
            text_printf(out, "%#" PRIx64, value_of(batch, operand, row, steps).bits);
        }
        text_puts(out, "; ");
    }
}

bool judge_chain(const struct batch *batch, unsigned index, uint64_t *compared, struct text *out)
{
    const struct chain *chain = &batch->chains[index];
    struct model models[MOST_STEPS];
    for (unsigned s = 0; s < chain->length; s++)
        make_model(&models[s], chain->steps[s].form);
    enum ir_type type = chain->steps[chain->length - 1].form->type;
    for (unsigned row = 0; row < ROWS; row++) {
        struct value steps[MOST_STEPS] = {0};
        if (!evaluate(batch, chain, models, row, steps))
            continue;
        ++*compared;
        uint64_t got =
            batch->rows[row].results[index] & low_mask(type == IR_I1 ? 32 : ir_type_bits(type));
        if (!agrees(type, steps[chain->length - 1], got)) {
            describe(out, batch, chain, row, steps);
            text_printf(out, "expected %#" PRIx64 ", got %#" PRIx64, steps[chain->length - 1].bits,
                        got);
            return false;
        }
    }
    return true;
}
