/* What the synchronising instructions share. */
#pragma once

#include "ir/lower/context.h"

/* The instruction's .add, .min and so on, for this type. */
enum ir_kind lower_operation(const struct ptx_instruction *inst, enum ptx_type type);

/* Applies that operation atomically to one element, and gives the old value. */
struct ir_value *lower_atomic_element(struct lowering *l, struct ir_place place,
                                      struct ir_value *operand, enum ir_order order,
                                      enum ir_scope scope);

/* Tells the mbarrier in operand `index` that `bytes` have arrived. */
void lower_complete_bytes(struct lowering *l, unsigned index, struct ir_value *bytes);
