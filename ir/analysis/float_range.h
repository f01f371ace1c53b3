/* What is known of a float, from the instructions just before it. */
#pragma once

#include "ir/ir.h"

/* A number that an f32 is not below, though it may be NaN. -INFINITY where nothing is known. */
double ir_least_float(const struct ir_value *value);
