/* What the arithmetic operations compute. Constant folding and the interpreter share this. */
#pragma once

#include "ir/ir.h"

#define IR_MAX_ARITHMETIC_OPERANDS 4

/* For an instruction with OP_EVALUATES, which has one result. Values are bits, zero-extended. */
uint64_t ir_evaluate(const struct ir_value *inst, const uint64_t *operands);
