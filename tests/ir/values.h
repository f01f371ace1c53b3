/* Special constants, and the edge values that serve as inputs. */
#pragma once

#include "ir/ir.h"
#include "support/random.h"

unsigned random_below(uint64_t *state, unsigned limit);
unsigned special_count(enum ir_type type);
uint64_t special_value(enum ir_type type, unsigned index);
uint64_t draw_value(uint64_t *state, enum ir_type type);
