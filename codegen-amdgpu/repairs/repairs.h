/* LLVM 22's code generator gives wrong code for some valid IR. Where the pattern arises inside it,
 * no rule about our own IR can keep it away, so we step in through its C++ interface.
 * faults.def lists the faults.
 *
 * The repairs are made once, and hold for all code that the process generates. */
#pragma once

#include "codegen-amdgpu/repairs/faults.h"

#include <llvm-c/TargetMachine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Replaces some of the target's functions. False if the system does not let us. */
LLVMBool repair_target(LLVMTargetMachineRef machine);

/* Adds a pass before the one that gives the flow graph its structure. */
void repair_structuriser(void);

/* Adds passes among the first optimisations of machine instructions. */
void repair_machine_passes(void);

/* Adds a pass after the one that turns orderings into waits. */
void repair_waits(void);

/* Adds a pass after the one that forms clauses. */
void repair_intervals(void);

/* Adds passes before and after the allocation of VGPRs. */
void repair_spills(void);

/* Adds passes around the one that forms dual instructions. */
void repair_dual_issue(void);

/* Adds a pass after the hazard recogniser. */
void repair_paths(void);

/* What omissions.def may ask of a module before one of LLVM's passes is left out. */
enum omission_reason {
    ALWAYS = 0,
    ORDERED = 1 << 0, /* ir_order_for_latency has run */
    MAY_SPILL = 1 << 1,
    LIKELY_TO_SPILL = 1 << 2,
    ADDS_FLOATS_ATOMICALLY = 1 << 3,
    SPILLED = 1 << 4, /* an earlier attempt spilled many registers */
};

/* Generates code. `reasons` has those of enum omission_reason that hold. `spills` gets how many
 * registers the kernel keeps in memory. NULL on failure. */
LLVMMemoryBufferRef run_chosen_passes(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                      LLVMCodeGenFileType type, unsigned reasons, unsigned *spills);

#ifdef __cplusplus
}
#endif
