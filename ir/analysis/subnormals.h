/* Where f32 subnormals may appear, and which instructions would notice if they were flushed. */
#pragma once

#include "ir/ir.h"
#include "support/bitset.h"

/* By id, the values whose bits may be those of an f32 subnormal. */
struct bitset ir_find_subnormals(struct arena *arena, const struct ir_function *fn);

/* Whether it is arithmetic that the hardware's f32 denormal mode governs. */
bool ir_obeys_denormal_mode(const struct ir_value *inst);

/* For such an instruction: whether flushing this operand could change the result. */
bool ir_sees_subnormal(struct bitset subnormals, const struct ir_value *inst, unsigned index);

/* And whether it may make a subnormal of operands that are none. */
bool ir_may_underflow(const struct ir_value *inst);

/* And how many of its operands and its result need a flush, by those two. */
unsigned ir_count_flushes(struct bitset subnormals, const struct ir_value *inst);

/* And whether it is one machine instruction, around which the mode can be switched. The others
 * escape the mode that flushes by working in f64. */
bool ir_switches_by_itself(const struct ir_value *inst);

/* Whether an IR_WAVE_MATRIX could give another result in the mode that flushes. */
bool ir_product_needs_subnormals(struct bitset subnormals, const struct ir_value *product);
