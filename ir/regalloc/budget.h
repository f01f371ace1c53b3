/* How many vector registers a kernel's values may take. The figures leave out what LLVM needs
 * beyond the IR's values. */
#pragma once

#include "ir/ir.h"
#include "ir/target.h"

struct ir_budget {
    unsigned free;   /* up to here, registers cost no occupancy */
    unsigned wanted; /* beyond, the kernel has less occupancy than its PTX asks for, or spills */
    unsigned most;   /* beyond, it spills */
};

struct ir_budget ir_find_budget(const struct ir_module *module, const struct ir_target *target);

/* The most registers that give as much occupancy as `needed` do. */
unsigned ir_registers_at_same_occupancy(const struct ir_target *target, unsigned needed);
