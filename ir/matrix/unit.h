/* What an IR_WAVE_MATRIX computes. */
#pragma once

#include "ir/matrix/product.h"
#include "ir/pipeline.h"

/* A row of ir/matrix/instructions.def. */
struct matrix_instruction {
    enum ir_matrix_unit unit;
    unsigned element, words;
    bool flushes;
};

/* NULL where the target has none for this product. */
const struct matrix_instruction *matrix_instruction_for(const struct ir_options *options,
                                                        struct ir_product product);

enum { MATRIX_SIGNED_A = 1 << 0, MATRIX_SIGNED_B = 1 << 1, MATRIX_ROW_SHIFT = 2 };

static inline int64_t matrix_immediate(unsigned row, bool a_is_signed, bool b_is_signed)
{
    return row << MATRIX_ROW_SHIFT | (a_is_signed ? MATRIX_SIGNED_A : 0) |
           (b_is_signed ? MATRIX_SIGNED_B : 0);
}
