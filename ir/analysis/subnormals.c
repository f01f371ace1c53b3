#include "ir/analysis/subnormals.h"

#include "ir/matrix/unit.h"
#include "ir/pass.h"

#include <math.h>

static const struct {
    enum ir_matrix_unit unit;
    unsigned element;
} products[] = {
#define MATRIX(unit, element, ...) {IR_##unit, element},
#include "ir/matrix/instructions.def"
#undef MATRIX
};

static bool is_at_least(const struct ir_value *value, double bound)
{
    return ir_is_const(value) && fabs(float_to_double(FLOAT_F32, ir_const_bits(value))) >= bound;
}

/* A sum that nearly cancels such a term is a multiple of 2^-118, even if the other is a product. */
static bool has_large_term(const struct ir_value *inst)
{
    return is_at_least(ir_operand(inst, inst->operand_count - 1), 0x1p-70) ||
           (inst->op != IR_FMA && is_at_least(ir_operand(inst, 0), 0x1p-70));
}

bool ir_obeys_denormal_mode(const struct ir_value *inst)
{
    switch (inst->op) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMUL:
    case IR_FMA:
    case IR_FDIV:
    case IR_FSQRT:
    case IR_FMIN:
    case IR_FMAX:
    case IR_FROUND:
    case IR_FCMP:
    case IR_FSCALE:
    case IR_FEXPONENT: return ir_operand(inst, 0)->type == IR_F32;
    case IR_FCONVERT:
        return ir_type_bits(inst->type) + ir_type_bits(ir_operand(inst, 0)->type) == 32 + 64;
    default: return false;
    }
}

bool ir_sees_subnormal(struct bitset subnormals, const struct ir_value *inst, unsigned index)
{
    const struct ir_value *operand = ir_operand(inst, index);
    if (operand->type != IR_F32 || !bitset_has(subnormals, operand->id))
        return false;
    switch (inst->op) {
    case IR_FADD:
    case IR_FSUB: return inst->attr.rounding != IR_NEAREST || !has_large_term(inst);
    case IR_FROUND: return inst->attr.rounding == IR_UP || inst->attr.rounding == IR_DOWN;
    case IR_FCMP:
        return inst->attr.kind != IR_FORD && inst->attr.kind != IR_FUNO &&
               !is_at_least(ir_operand(inst, !index), 0x1p-126);
    default: return true;
    }
}

bool ir_may_underflow(const struct ir_value *inst)
{
    switch (inst->op) {
    case IR_FADD:
    case IR_FSUB:
    case IR_FMA: return !has_large_term(inst);
    case IR_FMUL: return !is_at_least(ir_operand(inst, 1), 1);
    case IR_FDIV:
    case IR_FSCALE: return true;
    default: return inst->op == IR_FCONVERT && inst->type == IR_F32;
    }
}

unsigned ir_count_flushes(struct bitset subnormals, const struct ir_value *inst)
{
    unsigned count = ir_may_underflow(inst);
    for (uint32_t i = 0; i < inst->operand_count; i++)
        count += ir_sees_subnormal(subnormals, inst, i);
    return count;
}

bool ir_switches_by_itself(const struct ir_value *inst)
{
    return !ir_is(inst, OP_COSTLY) && inst->op != IR_FMIN && inst->op != IR_FMAX &&
           inst->op != IR_FROUND && inst->op != IR_FCMP;
}

static unsigned first_sum(const struct ir_value *product)
{
    return product->operand_count - product->part_count;
}

static bool is_widened_half(const struct ir_value *value)
{
    value = value->op == IR_BITCAST ? ir_operand(value, 0) : value;
    return value->op == IR_FCONVERT && ir_operand(value, 0)->type == IR_F16;
}

/* Such products are multiples of 2^-48, so a sum is subnormal only if it starts so. */
static bool multiplies_halves(const struct ir_value *product)
{
    unsigned element = products[product->attr.imm >> MATRIX_ROW_SHIFT].element;
    bool are_widened = element == FLOAT_F32;
    for (unsigned i = 0; are_widened && i < first_sum(product); i++)
        are_widened = is_widened_half(ir_operand(product, i));
    return element == FLOAT_F16 || are_widened;
}

/* MI300 ISA 7.3: of the MFMAs, only those with f32 factors obey the mode. The RDNA manuals do not
 * exempt WMMA from it. */
bool ir_product_needs_subnormals(struct bitset subnormals, const struct ir_value *product)
{
    unsigned row = (unsigned)(product->attr.imm >> MATRIX_ROW_SHIFT),
             element = products[row].element;
    bool is_wmma = products[row].unit == IR_WMMA_GFX11 || products[row].unit == IR_WMMA_GFX12;
    if (element != FLOAT_F32 && !(is_wmma && element < IR_ELEMENT_S8))
        return false;
    for (unsigned i = 0; i < product->part_count; i++) {
        if (bitset_has(subnormals, product->parts[i].id))
            return true;
    }
    return false;
}

enum origin {
    NEVER,
    ANYHOW,
    PASSED_ON, /* only from an operand for which passes_on holds */
};

static enum origin origin_in(const struct ir_value *inst)
{
    if (ir_obeys_denormal_mode(inst) && inst->type == IR_F32) {
        if (inst->attr.flags & IR_FTZ)
            return NEVER;
        if (ir_may_underflow(inst))
            return ANYHOW;
        return inst->op == IR_FMIN || inst->op == IR_FMAX || inst->op == IR_FMUL ? PASSED_ON
                                                                                 : NEVER;
    }
    switch (inst->op) {
    case IR_FFLUSH:
    case IR_STOF:
    case IR_UTOF:
    case IR_FCONVERT:
    case IR_APPROXIMATE: return inst->type == IR_F32 ? NEVER : ANYHOW;
    case IR_FNEG:
    case IR_FABS:
    case IR_COPYSIGN: return inst->type == IR_F32 ? PASSED_ON : ANYHOW;
    case IR_PHI:
    case IR_COPY:
    case IR_SELECT:
    case IR_BITCAST:
    case IR_SHUFFLE:
    case IR_WAVE_READ:
    case IR_WAVE_PERMUTE:
    case IR_WAVE_DPP:
    case IR_WAVE_SWIZZLE:
    case IR_WAVE_OTHER_ROW: return PASSED_ON;
    case IR_WAVE_MATRIX: return multiplies_halves(inst) ? PASSED_ON : ANYHOW;
    default: return ANYHOW;
    }
}

static bool passes_on(const struct ir_value *inst, unsigned index)
{
    switch (inst->op) {
    case IR_SELECT: return index > 0;
    case IR_SHUFFLE: return index == 1;
    case IR_COPYSIGN:
    case IR_WAVE_READ:
    case IR_WAVE_PERMUTE: return index == 0;
    case IR_WAVE_MATRIX: return index >= first_sum(inst);
    default: return true;
    }
}

struct search {
    struct arena *arena;
    struct bitset found;
    ir_value_list work;
};

static void add_results(struct search *s, struct ir_value *inst)
{
    for (unsigned i = 0; i < ir_result_count(inst); i++) {
        if (bitset_add(s->found, ir_result(inst, i)->id))
            VEC_PUSH(s->arena, &s->work, ir_result(inst, i));
    }
}

static void add_sources(struct search *s, struct ir_value *inst)
{
    if (origin_in(inst) == ANYHOW)
        add_results(s, inst);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        struct ir_value *operand = ir_operand(inst, i);
        if (operand->op == IR_PARAMETER ||
            (ir_is_const(operand) &&
             float_classify(FLOAT_F32, (uint32_t)ir_const_bits(operand)) & FLOAT_ANY_SUBNORMAL))
            add_results(s, operand);
    }
}

struct bitset ir_find_subnormals(struct arena *arena, const struct ir_function *fn)
{
    struct search s = {arena, bitset_new(arena, fn->value_count)};
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block)
            add_sources(&s, inst);
    }
    while (s.work.count) {
        const struct ir_value *value = VEC_POP(&s.work);
        IR_EACH_USE (use, value) {
            if (origin_in(use->user) == PASSED_ON &&
                passes_on(use->user, (unsigned)(use - use->user->operands)))
                add_results(&s, use->user);
        }
    }
    return s.found;
}
