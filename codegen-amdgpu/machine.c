#include "codegen-amdgpu/machine.h"

#include "codegen-amdgpu/repairs/repairs.h"
#include "codegen-amdgpu/stack.h"
#include "codegen-amdgpu/target.h"

#include <errno.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>

static void set_up_llvm(void)
{
    static bool is_set_up;
    if (is_set_up)
        return;
    is_set_up = true;
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    repair_structuriser();
    repair_machine_passes();
    repair_intervals();
    repair_spills();
    repair_dual_issue();
    repair_waits();
    repair_paths();
    stack_add_pass();
}

/* They belong to the process, and each run of lld resets them. */
static void set_llvm_options(void)
{
    /* These passes repeat our own, and undo ir_regroup_addresses and ir_lower_pressure. */
    static const char *const arguments[] = {"ptx2gfx", "-amdgpu-scalar-ir-passes=false"};
    LLVMParseCommandLineOptions(COUNT_OF(arguments), arguments, NULL);
}

static const char *avoided_features(const struct ir_target *target)
{
    if (target->generation == 11)
        return is_repaired(REPAIR_true16) ? "-real-true16" : "";
    bool has_bitop3 = amdgpu_target_of(target)->features & HAS_BITOP3;
    return has_bitop3 && is_repaired(REPAIR_bitop3) ? "-bitop3-insts" : "";
}

static LLVMTargetMachineRef new_machine(const struct codegen_options *options)
{
    LLVMTargetRef target;
    LLVMGetTargetFromTriple(AMDGPU_TRIPLE, &target, NULL);
    LLVMCodeGenOptLevel level = options->level < 2    ? LLVMCodeGenLevelLess
                                : options->level == 2 ? LLVMCodeGenLevelDefault
                                                      : LLVMCodeGenLevelAggressive;
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, AMDGPU_TRIPLE, options->target->name, avoided_features(options->target), level,
        LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMSetTargetMachineAsmVerbosity(machine, options->output == CODEGEN_ASSEMBLY);
    return machine;
}

/* Filling a machine's tables of registers takes as long as translating a small kernel, so the
 * process keeps the latest machine. */
static LLVMTargetMachineRef find_machine(const struct codegen_options *options)
{
    static LLVMTargetMachineRef machine;
    static struct codegen_options made_for;
    if (made_for.target != options->target || made_for.level != options->level ||
        made_for.output != options->output || made_for.disabled != options->disabled) {
        LLVMDisposeTargetMachine(machine);
        machine = new_machine(options);
        made_for = *options;
    }
    return machine;
}

LLVMTargetMachineRef prepare_machine(const struct codegen_options *options,
                                     struct diagnostics *diags)
{
    set_up_llvm();
    set_llvm_options();
    LLVMTargetMachineRef machine = find_machine(options);
    if (!repair_target(machine))
        diag_error(diags, NO_LOC, "cannot prepare LLVM: %s", strerror(errno));
    return machine;
}
