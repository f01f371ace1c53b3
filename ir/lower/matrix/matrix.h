/* What the matrix instructions share. */
#pragma once

#include "ir/lower/arithmetic/arithmetic.h"
#include "ir/matrix/product.h"
#include "ptx-parser/fragments.h"

enum { MOST_SUMS = 128 };

/* All but `selector`. A product of more than 16 rows is made of several. */
struct ir_product lower_product(const struct ptx_instruction *inst);

/* An accumulator's elements, one to a value, with f16 widened to f32. Returns their number. */
unsigned lower_read_sums(struct lowering *l, unsigned index, enum ptx_matrix matrix,
                         struct ir_value **sums);
void lower_write_sums(struct lowering *l, struct ir_value **sums);

/* With .satfinite, products are summed from zero and then added to C with one clamp. */
struct ir_value *lower_first_sum(struct lowering *l, struct ir_value *c);
struct ir_value *lower_last_sum(struct lowering *l, struct ir_value *c, struct ir_value *sum);

/* Makes one lane's writes to memory visible to the warp's other lanes. */
void lower_align_warp(struct lowering *l);
