/* Guards machine instructions against the passes that fold operands. The target's opcodes are
 * private to LLVM, so they go by name. */
#include "codegen-amdgpu/repairs/repairs.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

/* SIFoldOperands turns `or x, -1` into `mov x`: it removes the wrong operand. We see the opcode
 * change, and put the ones back. */
struct OrWatcher : MachineFunction::Delegate {
    void MF_HandleInsertion(MachineInstr &) override
    {
    }
    void MF_HandleRemoval(MachineInstr &) override
    {
    }

    void MF_HandleChangeDesc(MachineInstr &inst, const MCInstrDesc &next) override
    {
        const TargetInstrInfo *info = inst.getMF()->getSubtarget().getInstrInfo();
        if (info->getName(inst.getOpcode()).drop_front().starts_with("_OR_B32") &&
            info->getName(next.getOpcode()).drop_front().starts_with("_MOV_B32") &&
            !inst.getOperand(1).isImm())
            inst.getOperand(1).ChangeToImmediate(-1);
    }
};

/* emit_opaque has served its purpose, and is to cost nothing. */
void make_copy_of_opaque(MachineInstr &inst, const TargetInstrInfo &info)
{
    if (info.getName(inst.getOpcode()) != "SOFT_WQM")
        return;
    while (inst.getNumOperands() > 2)
        inst.removeOperand(2);
    inst.setDesc(info.get(TargetOpcode::COPY));
}

struct RepairPass : MachineFunctionPass {
    static inline char ID;
    OrWatcher watcher;

    RepairPass() : MachineFunctionPass(ID)
    {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.setPreservesCFG();
        MachineFunctionPass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        function.setDelegate(&watcher);
        for (MachineBasicBlock &block : function) {
            for (MachineInstr &inst : block)
                make_copy_of_opaque(inst, *function.getSubtarget().getInstrInfo());
        }
        return true;
    }
};

} // namespace

void repair_machine_passes(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
            /* That pass comes just before the folding, and removes any earlier watcher. */
            passes->insertPass(&PeepholeOptimizerLegacyID, new RepairPass);
        });
}
