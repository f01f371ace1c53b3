/* Mends machine instructions, and guards them against the passes that fold operands. */
#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/names.h"
#include "codegen-amdgpu/repairs/repairs.h"
#include "codegen-amdgpu/repairs/scalar_loads.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/InlineAsm.h>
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
            !inst.getOperand(1).isImm() && is_repaired(REPAIR_or_with_ones))
            inst.getOperand(1).ChangeToImmediate(-1);
    }
};

/* emit_opaque has served its purpose, and is to cost nothing. */
void turn_into_copy(MachineInstr &inst, const TargetInstrInfo &info)
{
    while (inst.getNumOperands() > 2)
        inst.removeOperand(2);
    inst.setDesc(info.get(TargetOpcode::COPY));
}

/* One user that it cannot change stops LLVM from merging an instruction into its users. */
void keep_apart(MachineInstr &inst, const TargetInstrInfo &info)
{
    BuildMI(*inst.getParent(), std::next(inst.getIterator()), inst.getDebugLoc(),
            info.get(TargetOpcode::FAKE_USE))
        .addReg(inst.getOperand(0).getReg());
}

/* SDWA operands lose it in floating-point instructions, and widen that of 16 bits to 32. */
bool extends_sign(StringRef name)
{
    return name.starts_with("V_ASHRREV_I16_e") || name.starts_with("V_ASHRREV_I32_e") ||
           name.starts_with("V_BFE_I32_e");
}

/* LLVM would give the 64-bit multiply-add a DPP operand, which it cannot have. */
bool feeds_wide_product(const MachineInstr &inst, const TargetInstrInfo &info)
{
    Register result = inst.getOperand(0).getReg();
    return result.isVirtual() && any_of(inst.getMF()->getRegInfo().use_nodbg_instructions(result),
                                        [&](const MachineInstr &user) {
                                            StringRef name = info.getName(user.getOpcode());
                                            return user.isCopy() || name == "SOFT_WQM"
                                                       ? feeds_wide_product(user, info)
                                                       : name.starts_with("V_MAD_") &&
                                                             name.contains("64_");
                                        });
}

/* SIFoldOperands follows a constant with equal halves through copies. From a copy into an
 * argument's register it goes on to every copy out of that register, so those are disguised until
 * it is done. */
void disguise_copy(MachineInstr &inst, const TargetInstrInfo &info)
{
    static const unsigned opaque = find_by_name(info, "SOFT_WQM");
    Register source = inst.getOperand(1).getReg();
    if (source.isPhysical() && any_of(inst.getMF()->getRegInfo().def_instructions(source),
                                      [](const MachineInstr &writer) { return writer.isCopy(); }))
        inst.setDesc(info.get(opaque));
}

enum class Role : uint8_t {
    UNKNOWN,
    NONE,
    OPAQUE,
    DPP_MOVE,
    SIGN_EXTENSION,
    SCALAR_CARRY,
    WIDE_MOVE,
    SCALAR_LOGIC,
};

Role role_by_name(StringRef name)
{
    if (name == "SOFT_WQM")
        return Role::OPAQUE;
    if (name == "S_MOV_B64")
        return Role::WIDE_MOVE;
    if (name == "S_AND_B32" || name == "S_AND_B64" || name == "S_OR_B32" || name == "S_OR_B64")
        return Role::SCALAR_LOGIC;
    if (name == "V_MOV_B32_dpp")
        return Role::DPP_MOVE;
    if (name == "S_ADD_CO_PSEUDO" || name == "S_SUB_CO_PSEUDO")
        return Role::SCALAR_CARRY;
    return extends_sign(name) ? Role::SIGN_EXTENSION : Role::NONE;
}

Role role_of(const MachineInstr &inst, const TargetInstrInfo &info)
{
    static std::vector<Role> by_opcode(info.getNumOpcodes());
    Role &role = by_opcode[inst.getOpcode()];
    if (role == Role::UNKNOWN)
        role = role_by_name(info.getName(inst.getOpcode()));
    return role;
}

/* Asking for a feature parses its name. */
bool has_sdwa(const TargetSubtargetInfo &subtarget)
{
    static const unsigned bit = [&] {
        for (const SubtargetFeatureKV &feature : subtarget.getAllProcessorFeatures()) {
            if (StringRef(feature.Key) == "sdwa")
                return feature.Value;
        }
        report_fatal_error("a repair needs the feature sdwa, which LLVM does not have");
    }();
    return subtarget.hasFeature(bit);
}

void guard_against_folding(MachineInstr &inst, const TargetInstrInfo &info)
{
    Role role = role_of(inst, info);
    if (role == Role::OPAQUE)
        turn_into_copy(inst, info);
    else if (inst.isCopy() && is_repaired(REPAIR_splat_argument))
        disguise_copy(inst, info);
    else if ((role == Role::DPP_MOVE && is_repaired(REPAIR_dpp_product) &&
              feeds_wide_product(inst, info)) ||
             (role == Role::SIGN_EXTENSION && is_repaired(REPAIR_sdwa_sign) &&
              has_sdwa(inst.getMF()->getSubtarget())))
        keep_apart(inst, info);
}

/* s_mov_b64 extends its literal with zeros (the RDNA3 manual, section 4.1), yet LLVM gives it any
 * constant. The pseudo-instruction is split in two where that is needed. */
void widen_literal(MachineInstr &inst, const TargetInstrInfo &info)
{
    static const unsigned any_constant = find_by_name(info, "S_MOV_B64_IMM_PSEUDO");
    enum { LEAST_INLINE = -16 };
    if (role_of(inst, info) != Role::WIDE_MOVE || !inst.getOperand(1).isImm())
        return;
    int64_t constant = inst.getOperand(1).getImm();
    if (constant < LEAST_INLINE || constant > UINT32_MAX)
        inst.setDesc(info.get(any_constant));
}

/* Whether the source comes from the same operation as `inst`, on two virtual registers or EXEC. */
bool is_nested_term(const MachineInstr &inst, const MachineOperand &source)
{
    const MachineRegisterInfo &registers = inst.getMF()->getRegInfo();
    const TargetRegisterInfo &names = *registers.getTargetRegisterInfo();
    static const unsigned exec = find_by_name(names, "EXEC");
    if (!source.isReg() || !source.getReg().isVirtual())
        return false;
    const MachineInstr *inner = registers.getUniqueVRegDef(source.getReg());
    return inner && inner->getOpcode() == inst.getOpcode() &&
           all_of(inner->explicit_uses(), [&](const MachineOperand &use) {
               return use.isReg() &&
                      (use.getReg().isVirtual() || names.regsOverlap(use.getReg(), exec));
           });
}

/* Where two of the three terms of `(a & b) & c` are equal, SILowerControlFlow may drop the third.
 * It is right about `c & (a & b)`, and so with `|`. */
void nest_to_the_right(MachineInstr &inst)
{
    MachineOperand first = inst.getOperand(1);
    if (!is_nested_term(inst, first) || is_nested_term(inst, inst.getOperand(2)))
        return;
    inst.removeOperand(1);
    inst.addOperand(first);
}

void mend_after_folding(MachineInstr &inst, const TargetInstrInfo &info)
{
    Role role = role_of(inst, info);
    if (role == Role::OPAQUE)
        turn_into_copy(inst, info);
    else if (role == Role::SCALAR_LOGIC && is_repaired(REPAIR_repeated_term))
        nest_to_the_right(inst);
    else if (is_repaired(REPAIR_wide_literal))
        widen_literal(inst, info);
}

/* The address of a local variable becomes a scalar addition. LLVM spares SCC there if it is read
 * later, but not if the address's own user reads it. So a move takes the address first. */
void move_address_out(MachineInstr &inst, const TargetInstrInfo &info)
{
    MachineRegisterInfo &registers = inst.getMF()->getRegInfo();
    const TargetRegisterInfo &names = *registers.getTargetRegisterInfo();
    static const unsigned scc = find_by_name(names, "SCC"), move = find_by_name(info, "S_MOV_B32");
    for (MachineOperand &source : inst.explicit_operands()) {
        if (!source.isFI() || !inst.readsRegister(scc, &names))
            continue;
        Register address = registers.createVirtualRegister(info.getRegClass(info.get(move), 0));
        BuildMI(*inst.getParent(), inst, inst.getDebugLoc(), info.get(move), address).add(source);
        source.ChangeToRegister(address, false);
    }
}

/* A scalar addition takes any set bit of a lane mask for a carry, also that of an idle lane. */
void mask_carry(MachineInstr &inst, const TargetInstrInfo &info)
{
    if (role_of(inst, info) != Role::SCALAR_CARRY)
        return;
    MachineOperand &carry = inst.getOperand(4);
    MachineRegisterInfo &registers = inst.getMF()->getRegInfo();
    const TargetRegisterInfo &names = *registers.getTargetRegisterInfo();
    bool is_wide = names.getRegSizeInBits(carry.getReg(), registers) == 64;
    static const unsigned ands[] = {find_by_name(info, "S_AND_B32"),
                                    find_by_name(info, "S_AND_B64")};
    static const unsigned masks[] = {find_by_name(names, "EXEC_LO"), find_by_name(names, "EXEC")};
    Register masked = registers.cloneVirtualRegister(carry.getReg());
    BuildMI(*inst.getParent(), inst, inst.getDebugLoc(), info.get(ands[is_wide]), masked)
        .add(carry)
        .addReg(masks[is_wide]);
    carry.setReg(masked);
}

/* MachineSink moves a load into a later block past anything but a store, so past fences and
 * barriers too. emit_memory_clobber follows each of those. */
void mark_as_store(MachineInstr &inst, const TargetInstrInfo &)
{
    if (!inst.isInlineAsm() || !inst.hasUnmodeledSideEffects())
        return;
    MachineOperand &traits = inst.getOperand(InlineAsm::MIOp_ExtraInfo);
    traits.setImm(traits.getImm() | InlineAsm::Extra_MayLoad | InlineAsm::Extra_MayStore);
}

/* The peephole optimiser looks through a phi with one input. After a loop that lanes leave at
 * different times, they would then all get a scalar's last value. */
void repeat_only_input(MachineInstr &inst, const TargetInstrInfo &)
{
    if (inst.isPHI() && inst.getNumOperands() == 3)
        MachineInstrBuilder(*inst.getMF(), inst).add(inst.getOperand(1)).add(inst.getOperand(2));
}

/* Between a comparison and a branch on VCC, LLVM drops `vcc &= exec`, even if a selection reads the
 * SCC that it sets. An instruction that emits nothing hides the comparison. */
void keep_scalar_condition(MachineInstr &inst, const TargetInstrInfo &info)
{
    if (role_of(inst, info) != Role::SCALAR_LOGIC)
        return;
    const TargetRegisterInfo &names = *inst.getMF()->getSubtarget().getRegisterInfo();
    static const unsigned vcc = find_by_name(names, "VCC"), scc = find_by_name(names, "SCC");
    Register result = inst.getOperand(0).getReg();
    if (names.regsOverlap(result, vcc) && inst.readsRegister(result, &names) &&
        !inst.registerDefIsDead(scc, &names))
        BuildMI(*inst.getParent(), inst, inst.getDebugLoc(), info.get(TargetOpcode::KILL), result)
            .addReg(result);
}

template <void repair(MachineInstr &, const TargetInstrInfo &)>
struct RepairPass : MachinePass<RepairPass<repair>, Preserved::FLOW_GRAPH> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        for (MachineBasicBlock &block : function) {
            for (MachineInstr &inst : block)
                repair(inst, *function.getSubtarget().getInstrInfo());
        }
        return true;
    }
};

struct BeforeFolding : RepairPass<guard_against_folding> {
    OrWatcher watcher;

    bool runOnMachineFunction(MachineFunction &function) override
    {
        function.setDelegate(&watcher);
        return RepairPass::runOnMachineFunction(function);
    }
};

/* The scheduler that runs after allocation takes time with the square of a region's length. And
 * loads are joined anywhere in a region, which keeps the later one's result live all that way. */
struct RegionCutter : MachinePass<RegionCutter, Preserved::ALL_ANALYSES> {
    bool runOnMachineFunction(MachineFunction &function) override
    {
        enum { LONGEST_REGION = 128 };
        const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();
        for (MachineBasicBlock &block : function) {
            unsigned length = 0;
            for (MachineInstr &inst : make_range(block.begin(), block.getFirstTerminator())) {
                if (inst.isTransient() || ++length % LONGEST_REGION)
                    continue;
                static const unsigned barrier = find_by_name(info, "SCHED_BARRIER");
                BuildMI(block, inst, inst.getDebugLoc(), info.get(barrier)).addImm(0);
            }
        }
        return true;
    }
};

} // namespace

void repair_machine_passes(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
            if (is_repaired(REPAIR_scalar_carry))
                insert_after(*passes, "si-i1-copies", new RepairPass<mask_carry>);
            if (is_repaired(REPAIR_scalar_address))
                insert_after(*passes, "si-i1-copies", new RepairPass<align_address_parts>);
            if (is_repaired(REPAIR_sunk_load))
                insert_after(*passes, "si-i1-copies", new RepairPass<mark_as_store>);
            if (is_repaired(REPAIR_lone_phi))
                insert_after(*passes, "machine-sink", new RepairPass<repeat_only_input>);
            if (is_repaired(REPAIR_chosen_frame))
                insert_after(*passes, "detect-dead-lanes", new RepairPass<move_address_out>);
            if (is_repaired(REPAIR_dropped_condition))
                insert_after(*passes, "si-late-branch-lowering",
                             new RepairPass<keep_scalar_condition>);
            /* That pass comes just before the folding, and removes any earlier watcher. */
            insert_after(*passes, "peephole-opt", new BeforeFolding);
            insert_after(*passes, "gcn-dpp-combine", new RegionCutter);
            insert_after(*passes, "detect-dead-lanes", new RepairPass<mend_after_folding>);
        });
}
