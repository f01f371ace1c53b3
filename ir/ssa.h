/* Into and out of SSA form. */
#pragma once

#include "ir/ir.h"

/* Replaces every GET and SET by values and phis, on any flow graph, and drops unreachable blocks.
 * Phis that are there already stay. */
void ir_build_ssa(struct ir_function *fn);

/* Sends phis, and values that are used outside their block, through mutable variables. Edges can
 * then be rewired at will, until ir_build_ssa. */
void ir_leave_ssa(struct ir_function *fn);
