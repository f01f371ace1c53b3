/* Questions about the graph of calls. */
#pragma once

#include "ir/ir.h"

/* Whether the function may call itself, directly or through others. */
bool ir_may_recurse(const struct ir_function *fn);
