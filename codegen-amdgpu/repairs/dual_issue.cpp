/* On gfx11, a dual instruction may read a VGPR before its new value arrives, if the first or the
 * second sources of its two halves are both even or both odd (LLVM's pull request 220348). LLVM 22
 * pairs any neighbours whose sources lie in different banks of four, so we part those meanwhile. */
#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/names.h"
#include "codegen-amdgpu/repairs/repairs.h"

#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

/* Nothing if that source is no VGPR. */
std::optional<bool> is_odd_source(const MachineInstr &inst, unsigned source)
{
    /* Of those that LLVM pairs, only these have a modifier before each source. */
    unsigned index = name_of(inst).starts_with("V_DOT2") ? 2 + 2 * source : 1 + source;
    if (index >= inst.getNumExplicitOperands() || !inst.getOperand(index).isReg())
        return std::nullopt;
    const TargetRegisterInfo &names = *inst.getMF()->getSubtarget().getRegisterInfo();
    Register reg = inst.getOperand(index).getReg();
    if (!StringRef(names.getName(reg)).starts_with("VGPR"))
        return std::nullopt;
    return names.getEncodingValue(reg) % 2;
}

bool share_parity(const MachineInstr &first, const MachineInstr &second, unsigned source)
{
    std::optional<bool> is_odd = is_odd_source(first, source);
    return is_odd && is_odd == is_odd_source(second, source);
}

struct NeighbourParter : MachinePass<NeighbourParter, Preserved::FLOW_GRAPH> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
        for (MachineBasicBlock &block : function) {
            const MachineInstr *last = nullptr;
            for (MachineInstr &inst : instructionsWithoutDebug(block.begin(), block.end())) {
                if (last && (share_parity(*last, inst, 0) || share_parity(*last, inst, 1)))
                    BuildMI(block, inst, DebugLoc(), info.get(TargetOpcode::KILL));
                last = &inst;
            }
        }
        return true;
    }
};

struct PartingRemover : MachinePass<PartingRemover, Preserved::FLOW_GRAPH> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        for (MachineBasicBlock &block : function) {
            for (MachineInstr &inst : make_early_inc_range(block)) {
                if (inst.isKill() && !inst.getNumOperands())
                    inst.eraseFromParent();
            }
        }
        return true;
    }
};

} // namespace

void repair_dual_issue(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &machine, PassManagerBase &, TargetPassConfig *passes) {
            if (machine.getTargetCPU().starts_with("gfx11") && is_repaired(REPAIR_dual_parity)) {
                insert_after(*passes, "fentry-insert", new NeighbourParter);
                insert_after(*passes, "si-memory-legalizer", new PartingRemover);
            }
        });
}
