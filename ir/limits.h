/* Refuses kernels that are too large for us, or for a target. docs/limits.md lists the limits. */
#pragma once

#include "ir/ir.h"
#include "ir/target.h"
#include "support/diagnostics.h"

void ir_check_size(const struct ir_module *module, struct diagnostics *diags);
void ir_check_memory(const struct ir_module *module, const struct ir_target *target,
                     struct diagnostics *diags);
