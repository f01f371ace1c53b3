/* On gfx11, a dual instruction may read a VGPR before its new value arrives, if the first or the
 * second sources of its two halves are both even or both odd (LLVM's pull request 220348). LLVM 22
 * pairs any neighbours whose sources lie in different banks of four, so we part those meanwhile. To
 * lose few pairs, we first look for other partners nearby. */
#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/names.h"
#include "codegen-amdgpu/repairs/repairs.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

using Position = MachineBasicBlock::iterator;

enum class Halves : uint8_t { NEITHER, SECOND, EITHER };

/* Which halves of a dual instruction it can be (the RDNA3 manual, section 7.6). LLVM has the last
 * word, so this need not be exact. */
Halves halves_for(const MachineInstr &inst)
{
    return StringSwitch<Halves>(name_of(inst))
        .Cases({"V_FMAC_F32_e32", "V_FMAAK_F32", "V_FMAMK_F32", "V_MUL_F32_e32", "V_ADD_F32_e32",
                "V_SUB_F32_e32", "V_SUBREV_F32_e32", "V_MOV_B32_e32", "V_CNDMASK_B32_e32",
                "V_MAX_F32_e32", "V_MIN_F32_e32"},
               Halves::EITHER)
        .Cases({"V_ADD_U32_e32", "V_LSHLREV_B32_e32", "V_AND_B32_e32"}, Halves::SECOND)
        .Default(Halves::NEITHER);
}

const TargetRegisterInfo &names_for(const MachineInstr &inst)
{
    return *inst.getMF()->getSubtarget().getRegisterInfo();
}

/* Nothing if that operand is no VGPR. */
std::optional<bool> is_odd(const MachineInstr &inst, unsigned index)
{
    if (index >= inst.getNumExplicitOperands() || !inst.getOperand(index).isReg())
        return std::nullopt;
    Register reg = inst.getOperand(index).getReg();
    if (!StringRef(names_for(inst).getName(reg)).starts_with("VGPR"))
        return std::nullopt;
    return names_for(inst).getEncodingValue(reg) % 2;
}

std::optional<bool> is_odd_source(const MachineInstr &inst, unsigned source)
{
    /* Of those that LLVM pairs, only these have a modifier before each source. */
    return is_odd(inst, name_of(inst).starts_with("V_DOT2") ? 2 + 2 * source : 1 + source);
}

/* With `swap`, as if the second's sources had changed places. */
bool share_parity(const MachineInstr &first, const MachineInstr &second, bool swap)
{
    return any_of(seq(2U), [&](unsigned source) {
        std::optional<bool> parity = is_odd_source(first, source);
        return parity && parity == is_odd_source(second, source ^ swap);
    });
}

bool can_swap(const MachineInstr &inst)
{
    return halves_for(inst) != Halves::NEITHER && inst.isCommutable() && is_odd(inst, 1) &&
           is_odd(inst, 2);
}

bool makes_pair(const MachineInstr &first, const MachineInstr &second)
{
    auto [least, most] = std::minmax({halves_for(first), halves_for(second)});
    return least != Halves::NEITHER && most == Halves::EITHER &&
           is_odd(first, 0) != is_odd(second, 0) &&
           !second.readsRegister(first.getOperand(0).getReg(), &names_for(first)) &&
           (!share_parity(first, second, false) ||
            (can_swap(second) && !share_parity(first, second, true)));
}

bool may_overtake(const MachineInstr &inst, const MachineInstr &earlier)
{
    const TargetRegisterInfo *names = &names_for(inst);
    return none_of(inst.operands(), [&](const MachineOperand &operand) {
        return operand.isReg() &&
               (earlier.modifiesRegister(operand.getReg(), names) ||
                (operand.isDef() && earlier.readsRegister(operand.getReg(), names)));
    });
}

/* Unless its neighbour will do, moves a partner up behind `first`. Returns whether it has one. */
bool find_partner(Position first)
{
    enum { FARTHEST = 12 };
    MachineBasicBlock &block = *first->getParent();
    SmallVector<MachineInstr *, FARTHEST> passed;
    for (MachineInstr &inst : instructionsWithoutDebug(std::next(first), block.end())) {
        if (passed.size() == FARTHEST || inst.hasUnmodeledSideEffects() || inst.isCall() ||
            inst.isTerminator() || inst.isInlineAsm() || inst.mayLoadOrStore())
            break;
        if (makes_pair(*first, inst) && all_of(passed, [&](const MachineInstr *earlier) {
                return may_overtake(inst, *earlier);
            })) {
            inst.clearKillInfo();
            if (!passed.empty())
                block.splice(std::next(first), &block, inst);
            return true;
        }
        passed.push_back(&inst);
    }
    return false;
}

void choose_pairs(MachineBasicBlock &block, const TargetInstrInfo &info)
{
    for (Position at = block.begin(); at != block.end(); ++at) {
        if (halves_for(*at) == Halves::NEITHER || !find_partner(at))
            continue;
        const MachineInstr &first = *at;
        at = next_nodbg(at, block.end());
        if (share_parity(first, *at, false))
            info.commuteInstruction(*at, false, 1, 2);
    }
}

void part_neighbours(MachineBasicBlock &block, const TargetInstrInfo &info)
{
    const MachineInstr *last = nullptr;
    for (MachineInstr &inst : instructionsWithoutDebug(block.begin(), block.end())) {
        if (last && share_parity(*last, inst, false))
            BuildMI(block, inst, DebugLoc(), info.get(TargetOpcode::KILL));
        last = &inst;
    }
}

struct NeighbourParter : MachinePass<NeighbourParter, Preserved::FLOW_GRAPH> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        for (MachineBasicBlock &block : function) {
            choose_pairs(block, *function.getSubtarget().getInstrInfo());
            part_neighbours(block, *function.getSubtarget().getInstrInfo());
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
