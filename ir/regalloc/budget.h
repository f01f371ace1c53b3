/* How many vector registers a kernel's values may take. The figures leave out what LLVM needs
 * beyond the IR's values. */
#pragma once

#include "ir/ir.h"
#include "ir/target.h"

struct ir_budget {
    unsigned free;   /* up to here, registers cost no occupancy */
    unsigned wanted; /* beyond, the kernel has less occupancy than its PTX asks for, or spills */
    unsigned safe;   /* beyond, it may spill once LLVM has hoisted, merged and joined its share */
    unsigned likely; /* beyond, it is likely to */
    unsigned most;   /* beyond, it spills */
};

struct ir_budget ir_find_budget(const struct ir_module *module, const struct ir_target *target);

/* How many a function that needs some may use for speed. */
unsigned ir_affordable_registers(const struct ir_module *module, const struct ir_target *target,
                                 unsigned needed);

/* How many waves should fit on a SIMD when LLVM is done, or 1 if the block's size asks for more. */
unsigned ir_expected_waves(const struct ir_module *module, const struct ir_target *target);

/* The largest block in which a thread can have all the registers that instructions can name. */
uint32_t ir_largest_roomy_block(const struct ir_target *target);
