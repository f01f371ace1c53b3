/* Mends what the allocation of scalar registers leaves for that of VGPRs. */
#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/names.h"
#include "codegen-amdgpu/repairs/repairs.h"

#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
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

/* Scalar registers are spilled to the lanes of a VGPR, whose life LLVM starts just before the first
 * such spill. If that is in a loop, the VGPR is free at the loop's top, although a lane may hold a
 * mask from the round before. We start its life before the outermost loop. */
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

/* With a constant, such an instruction starts an operation of the whole wave. */
bool brings_lanes_back(const MachineInstr &inst, const TargetSubtargetInfo &subtarget)
{
    const TargetInstrInfo &info = *subtarget.getInstrInfo();
    static const unsigned exec = find_by_name(*subtarget.getRegisterInfo(), "EXEC");
    static const unsigned ors[] = {find_by_name(info, "S_OR_B32"), find_by_name(info, "S_OR_B64"),
                                   find_by_name(info, "S_OR_SAVEEXEC_B32"),
                                   find_by_name(info, "S_OR_SAVEEXEC_B64")};
    return is_contained(ors, inst.getOpcode()) &&
           inst.modifiesRegister(exec, subtarget.getRegisterInfo()) &&
           none_of(inst.explicit_uses(), [](const MachineOperand &use) { return use.isImm(); });
}

/* Where branches join, a block starts by bringing their lanes back, and spills of VGPRs must come
 * after that. LLVM looks for it past spills and copies of scalars, but not past a scalar that is
 * loaded or computed anew. We mark those as it marks the copies. */
void extend_prologue(MachineBasicBlock &block)
{
    const TargetSubtargetInfo &subtarget = block.getParent()->getSubtarget();
    SmallVector<MachineInstr *> obstacles;
    for (MachineInstr &inst : instructionsWithoutDebug(block.begin(), block.getFirstTerminator())) {
        if (brings_lanes_back(inst, subtarget)) {
            for (MachineInstr *obstacle : obstacles)
                obstacle->setFlag(MachineInstr::LRSplit);
            return;
        }
        if (subtarget.getInstrInfo()->isBasicBlockPrologue(inst))
            continue;
        /* Only the scalar registers are physical by now. */
        if (!inst.getNumExplicitDefs() || !inst.getOperand(0).getReg().isPhysical())
            return;
        obstacles.push_back(&inst);
    }
}

struct PrologueExtender : MachinePass<PrologueExtender, Preserved::ALL_ANALYSES> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        for_each(function, extend_prologue);
        return true;
    }
};

/* A spill that got ahead all the same would lose some lanes' values without a sign. */
void check_prologue(const MachineBasicBlock &block)
{
    const TargetSubtargetInfo &subtarget = block.getParent()->getSubtarget();
    const TargetRegisterInfo &names = *subtarget.getRegisterInfo();
    static const unsigned exec = find_by_name(names, "EXEC");
    auto is_for_active_lanes = [&](const MachineInstr &inst) {
        return !subtarget.getInstrInfo()->isBasicBlockPrologue(inst) &&
               (inst.isCopy() ? names.isDivergentRegClass(
                                    names.getPhysRegBaseClass(inst.getOperand(0).getReg()))
                              : inst.hasRegisterImplicitUseOperand(exec));
    };
    auto join = find_if(
        block, [&](const MachineInstr &inst) { return brings_lanes_back(inst, subtarget); });
    if (join != block.end() && std::any_of(block.begin(), join, is_for_active_lanes))
        report_fatal_error("a VGPR is moved where branches join, before all lanes are back");
}

struct PrologueChecker : MachinePass<PrologueChecker, Preserved::ALL_ANALYSES> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        for_each(function, check_prologue);
        return false;
    }
};

} // namespace

void repair_spills(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
            if (is_repaired(REPAIR_lost_spill))
                insert_after(*passes, "si-lower-sgpr-spills", new LaneKeeper);
            if (is_repaired(REPAIR_early_spill))
                insert_after(*passes, "si-lower-sgpr-spills", new PrologueExtender);
            insert_after(*passes, "amdgpu-mark-last-scratch-load", new PrologueChecker);
        });
}
