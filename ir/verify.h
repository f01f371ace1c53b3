#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* Reports each broken rule of the IR as an error, and returns whether there was none. */
bool ir_verify(const struct ir_module *module, struct diagnostics *diags);
