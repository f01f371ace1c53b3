/* Checks final machine code against rules that an emulator cannot show to be broken. */
#pragma once

#include "ir/target.h"
#include "support/bytes.h"
#include "support/diagnostics.h"

/* `object` is a relocatable ELF file. Reports each broken rule as an error at `loc`. */
void check_machine_code(struct bytes object, const struct ir_target *target, source_loc loc,
                        struct diagnostics *diags);
