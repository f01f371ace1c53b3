/* Gives every value a numbered register, so that values that are live together differ. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

#define IR_NO_REGISTER UINT32_MAX

/* A register holds one value of any type. Every parameter and every result has one, used or not;
 * constants and UNDEF have none. A result may share its register with an operand that dies there,
 * so read all operands first. The phis of a block are one parallel copy on the edge into it. */
struct ir_colouring {
    uint32_t *registers; /* by value id */
    uint32_t register_count;
};

struct ir_colouring ir_colour(struct arena *arena, const struct ir_function *fn);

/* Replays the function on the registers, and reports each use that would find another value. */
bool ir_check_colouring(const struct ir_function *fn, const struct ir_colouring *colouring,
                        struct diagnostics *diags);
