/* LLVM 22's SIFoldOperands turns `or x, -1` into `mov x`: it removes the wrong operand. Only ones
 * that instruction selection did not see get that far, such as the high half of a value from
 * another block, so no rule about our IR can keep them away. We watch for the change of opcode,
 * and put the ones back. */
#include "codegen-amdgpu/repair_or.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

namespace
{

struct Watcher : llvm::MachineFunction::Delegate {
    void MF_HandleInsertion(llvm::MachineInstr &) override
    {
    }
    void MF_HandleRemoval(llvm::MachineInstr &) override
    {
    }

    void MF_HandleChangeDesc(llvm::MachineInstr &inst, const llvm::MCInstrDesc &next) override
    {
        const llvm::TargetInstrInfo *info = inst.getMF()->getSubtarget().getInstrInfo();
        if (info->getName(inst.getOpcode()).drop_front().starts_with("_OR_B32") &&
            info->getName(next.getOpcode()).drop_front().starts_with("_MOV_B32") &&
            !inst.getOperand(1).isImm())
            inst.getOperand(1).ChangeToImmediate(-1);
    }
};

struct InstallWatcher : llvm::MachineFunctionPass {
    static inline char ID;
    Watcher watcher;

    InstallWatcher() : MachineFunctionPass(ID)
    {
    }

    void getAnalysisUsage(llvm::AnalysisUsage &usage) const override
    {
        usage.setPreservesAll();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(llvm::MachineFunction &function) override
    {
        function.setDelegate(&watcher);
        return false;
    }
};

} // namespace

void repair_folding_of_or(void)
{
    static const llvm::RegisterTargetPassConfigCallback registration(
        [](llvm::TargetMachine &, llvm::PassManagerBase &, llvm::TargetPassConfig *passes) {
            /* That pass comes just before the folding, and removes any earlier watcher. */
            passes->insertPass(&llvm::PeepholeOptimizerLegacyID, new InstallWatcher);
        });
}
