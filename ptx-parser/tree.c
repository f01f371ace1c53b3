/* Questions about a checked tree. */
#include "ptx-parser/ptx.h"
#include "support/softfloat.h"

#include <stdlib.h>

uint64_t ptx_immediate_bits(const struct ptx_operand *operand, enum ptx_type type)
{
    unsigned bits = ptx_type_bits(type);
    if (operand->kind == PTX_OPERAND_INTEGER)
        return type == PTX_TYPE_PRED ? operand->value != 0 : operand->value & low_mask(bits);
    enum float_format from = operand->is_single ? FLOAT_F32 : FLOAT_F64;
    enum float_format to = bits >= 64 ? FLOAT_F64 : bits == 32 ? FLOAT_F32 : FLOAT_F16;
    return from == to ? operand->value : float_convert(to, from, operand->value, FLOAT_NEAREST);
}

enum ptx_modifier ptx_modifier_at(const struct ptx_instruction *inst, enum ptx_group group,
                                  unsigned nth)
{
    const struct ptx_spelling *spelling = inst->spelling;
    for (unsigned i = 0; i < spelling->modifier_count; i++) {
        if (ptx_modifiers[spelling->modifiers[i]].groups & group && !nth--)
            return spelling->modifiers[i];
    }
    return PTX_MOD_NONE;
}

enum ptx_space ptx_space_at(const struct ptx_instruction *inst, unsigned nth)
{
    switch (ptx_modifier_at(inst, PTX_GROUP_SPACE, nth)) {
    case PTX_MOD_NONE: return PTX_SPACE_GENERIC;
    case PTX_MOD_GLOBAL: return PTX_SPACE_GLOBAL;
    case PTX_MOD_CONST: return PTX_SPACE_CONST;
    case PTX_MOD_LOCAL: return PTX_SPACE_LOCAL;
    case PTX_MOD_SHARED:
    case PTX_MOD_SHARED_CTA:
    case PTX_MOD_SHARED_CLUSTER: return PTX_SPACE_SHARED;
    default: return PTX_SPACE_PARAM;
    }
}

/* The number in .v4 or .x2. */
static unsigned count_in(const struct ptx_instruction *inst, enum ptx_group group)
{
    enum ptx_modifier modifier = ptx_modifier_of(inst, group);
    return modifier ? (unsigned)strtoul(ptx_modifiers[modifier].name + 1, NULL, 10) : 1;
}

unsigned ptx_vector_width(const struct ptx_instruction *inst)
{
    return count_in(inst, PTX_GROUP_VECTOR);
}

unsigned ptx_matrix_count(const struct ptx_instruction *inst)
{
    return count_in(inst, PTX_GROUP_COUNT);
}

uint64_t ptx_parameter_size(const struct ptx_parameter *parameter)
{
    const struct ptx_register *reg = parameter->reg;
    return reg ? (ptx_type_bits(reg->type) + 7) / 8 * reg->vector_width : parameter->variable->size;
}
