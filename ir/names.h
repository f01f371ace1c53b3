/* The words of the IR's text form, for the printer and the reader. */
#pragma once

#include "ir/ir.h"

static const char *const ir_space_names[] = {"",       "generic", "global", "const",
                                             "shared", "local",   "param"};
static const char *const ir_rounding_names[] = {"", "toward_zero", "down", "up"};
static const char *const ir_order_names[] = {"",        "relaxed", "acquire",
                                             "release", "acq_rel", "seq_cst"};
static const char *const ir_scope_names[] = {"", "warp", "block", "device", "system"};
static const char *const ir_flag_names[] = {
#define IR_FLAG(name, bit, text) [bit] = text,
#include "ir/flags.def"
#undef IR_FLAG
};
