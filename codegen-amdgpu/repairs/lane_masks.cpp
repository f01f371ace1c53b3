/* A vector instruction's scalar result, a comparison or a carry, has zeros for idle lanes. In a
 * loop, those are the lanes that left it earlier. Yet LLVM reuses that result for an equal
 * instruction after the loop. While it looks for equals, each such instruction bears a label of
 * its loop, and LLVM takes none with different labels for equal. */
#include "codegen-amdgpu/repairs/lane_masks.h"

#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/names.h"

#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/MC/MCContext.h>

using namespace llvm;

namespace
{

bool gives_lane_mask(const MachineInstr &inst, const MachineRegisterInfo &registers)
{
    const TargetRegisterInfo &names = *registers.getTargetRegisterInfo();
    static const unsigned exec = find_by_name(names, "EXEC");
    auto is_used_scalar = [&](const MachineOperand &result) {
        Register reg = result.getReg();
        return reg.isVirtual() ? !names.isDivergentRegClass(registers.getRegClass(reg)) &&
                                     !registers.use_nodbg_empty(reg)
                               : !result.isDead();
    };
    return inst.hasRegisterImplicitUseOperand(exec) && any_of(inst.all_defs(), is_used_scalar);
}

struct LoopLabeller : MachinePass<LoopLabeller, Preserved::ALL_ANALYSES> {
    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.addRequired<MachineLoopInfoWrapperPass>();
        MachinePass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        const MachineLoopInfo &loops = getAnalysis<MachineLoopInfoWrapperPass>().getLI();
        if (loops.empty())
            return false;
        SmallDenseMap<const MachineLoop *, MCSymbol *> labels;
        for (MachineBasicBlock &block : function) {
            MCSymbol *&label = labels[loops.getLoopFor(&block)];
            if (!label)
                label = function.getContext().createTempSymbol();
            for (MachineInstr &inst : block) {
                if (gives_lane_mask(inst, function.getRegInfo()))
                    inst.setPreInstrSymbol(function, label);
            }
        }
        return true;
    }
};

/* Nothing else labels an instruction this early. */
struct LabelRemover : MachinePass<LabelRemover, Preserved::ALL_ANALYSES> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        for (MachineBasicBlock &block : function) {
            for (MachineInstr &inst : block)
                inst.setPreInstrSymbol(function, nullptr);
        }
        return true;
    }
};

} // namespace

bool merges_instructions(StringRef pass)
{
    return pass == "machine-cse" || pass == "early-machinelicm";
}

Pass *new_loop_labeller()
{
    return new LoopLabeller;
}

Pass *new_label_remover()
{
    return new LabelRemover;
}
