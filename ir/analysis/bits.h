/* What is known of the bits of an integer, from the instructions just before it. */
#pragma once

#include "ir/analysis/cfg.h"

struct ir_bits {
    uint64_t largest; /* as an unsigned number */
    uint64_t ones;    /* the bits that may be set */
};

struct ir_bits ir_known_bits(const struct ir_value *value);

/* The same, with what the branches that lead to a block have tested. */
struct ir_bits ir_known_bits_in(const struct ir_dominators *dom, const struct ir_block *block,
                                const struct ir_value *value);

static inline bool ir_is_nonnegative(const struct ir_value *value)
{
    return ir_known_bits(value).largest <= low_mask(ir_type_bits(value->type) - 1);
}

/* Whether a value is certain to be a sign extension of its low `bits` bits. */
bool ir_fits_signed(const struct ir_value *value, unsigned bits);
