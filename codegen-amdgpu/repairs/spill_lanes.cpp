/* Scalar registers are spilled to the lanes of a VGPR, whose life LLVM starts just before the first
 * such spill. If that is in a loop, the VGPR is free at the loop's top, although a lane may hold a
 * mask from the round before. We start its life before the outermost loop. */
#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/names.h"
#include "codegen-amdgpu/repairs/repairs.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

bool starts_spill_lanes(const MachineInstr &inst)
{
    if (!inst.isImplicitDef() || !inst.getOperand(0).getReg().isVirtual())
        return false;
    const MachineFunction &function = *inst.getMF();
    static const unsigned spill =
        find_by_name(*function.getSubtarget().getInstrInfo(), "SI_SPILL_S32_TO_VGPR");
    return any_of(function.getRegInfo().def_instructions(inst.getOperand(0).getReg()),
                  [](const MachineInstr &writer) { return writer.getOpcode() == spill; });
}

void move_to_end(MachineInstr &start, MachineBasicBlock &block, LiveIntervals &intervals)
{
    Register lanes = start.getOperand(0).getReg();
    intervals.removeInterval(lanes);
    intervals.RemoveMachineInstrFromMaps(start);
    block.splice(block.getFirstTerminator(), start.getParent(), start);
    intervals.InsertMachineInstrInMaps(start);
    block.getParent()->getRegInfo().clearKillFlags(lanes);
    for (MachineOperand &written : block.getParent()->getRegInfo().def_operands(lanes))
        written.setIsDead(false);
    intervals.createAndComputeVirtRegInterval(lanes);
}

struct LaneKeeper : MachinePass<LaneKeeper, Preserved::ALL_ANALYSES> {
    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.addRequired<LiveIntervalsWrapperPass>();
        usage.addRequired<MachineDominatorTreeWrapperPass>();
        usage.addRequired<MachineLoopInfoWrapperPass>();
        MachinePass::getAnalysisUsage(usage);
    }

    bool runOnMachineFunction(MachineFunction &) override
    {
        LiveIntervals &intervals = getAnalysis<LiveIntervalsWrapperPass>().getLIS();
        MachineDominatorTree &tree = getAnalysis<MachineDominatorTreeWrapperPass>().getDomTree();
        for (const MachineLoop *loop : getAnalysis<MachineLoopInfoWrapperPass>().getLI()) {
            MachineBasicBlock &before = *tree.getNode(loop->getHeader())->getIDom()->getBlock();
            for (MachineBasicBlock *block : loop->blocks()) {
                for (MachineInstr &inst : make_early_inc_range(*block)) {
                    if (starts_spill_lanes(inst))
                        move_to_end(inst, before, intervals);
                }
            }
        }
        return true;
    }
};

} // namespace

void repair_spill_lanes(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
            if (is_repaired(REPAIR_lost_spill))
                insert_after(*passes, "si-lower-sgpr-spills", new LaneKeeper);
        });
}
