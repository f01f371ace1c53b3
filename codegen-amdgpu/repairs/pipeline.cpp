/* Runs LLVM's code generator without the passes that only cost time or undo our own work. LLVM's
 * options cannot do that: they reach few passes, and hold for the whole process. */
#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/lane_masks.h"
#include "codegen-amdgpu/repairs/repairs.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace
{

struct Omission {
    const char *pass;
    unsigned reasons; /* all must hold */
};

constexpr Omission omissions[] = {
#define OMIT(pass, reasons) {pass, reasons},
#include "codegen-amdgpu/repairs/omissions.def"
#undef OMIT
};

/* Those of insert_after that have yet to reach the manager. */
std::vector<std::pair<Pass *, StringRef>> awaited;

struct SpillCounter : MachinePass<SpillCounter, Preserved::ALL_ANALYSES> {
    unsigned &count;

    explicit SpillCounter(unsigned &spills) : count(spills)
    {
    }

    bool runOnMachineFunction(MachineFunction &function) override
    {
        const MachineFrameInfo &frame = function.getFrameInfo();
        int64_t bytes = 0;
        for (int slot = 0; slot < frame.getObjectIndexEnd(); slot++) {
            if (!frame.isDeadObjectIndex(slot) && frame.isSpillSlotObjectIndex(slot))
                bytes += frame.getObjectSize(slot);
        }
        if (function.getFunction().getCallingConv() == CallingConv::AMDGPU_KERNEL)
            count = bytes / 4;
        return false;
    }
};

struct ChoosingManager : legacy::PassManager {
    unsigned reasons = 0, *spills = nullptr;
    StringSet<> seen;

    bool is_omitted(StringRef name) const
    {
        return any_of(omissions, [&](const Omission &omission) {
            return omission.pass == name && !(omission.reasons & ~reasons);
        });
    }

    void add(Pass *pass) override
    {
        erase_if(awaited, [&](const auto &entry) { return entry.first == pass; });
        const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
        StringRef name = info ? info->getPassArgument() : "";
        if (name == "prologepilog")
            PassManager::add(new SpillCounter(*spills));
        if (is_omitted(name) ||
            (!seen.insert(name).second && is_omitted((name + " again").str()))) {
            delete pass;
        } else if (merges_instructions(name) && is_repaired(REPAIR_reused_mask)) {
            PassManager::add(new_loop_labeller());
            PassManager::add(pass);
            PassManager::add(new_label_remover());
        } else {
            PassManager::add(pass);
        }
    }
};

} // namespace

void insert_after(TargetPassConfig &passes, StringRef name, Pass *ours)
{
    awaited.emplace_back(ours, name);
    if (const PassInfo *info = Pass::lookupPassInfo(name))
        passes.insertPass(info->getTypeInfo(), ours);
}

LLVMMemoryBufferRef run_chosen_passes(LLVMTargetMachineRef machine, LLVMModuleRef module,
                                      LLVMCodeGenFileType type, unsigned reasons, unsigned *spills)
{
    SmallVector<char, 0> output;
    {
        raw_svector_ostream stream(output);
        ChoosingManager passes;
        passes.reasons = reasons;
        passes.spills = spills;
        *spills = 0;
        if (reinterpret_cast<TargetMachine *>(machine)->addPassesToEmitFile(
                passes, stream, nullptr,
                type == LLVMAssemblyFile ? CodeGenFileType::AssemblyFile
                                         : CodeGenFileType::ObjectFile))
            return nullptr;
        if (!awaited.empty())
            report_fatal_error("a repair needs the pass " + awaited[0].second +
                               ", which LLVM does not run");
        passes.run(*unwrap(module));
    }
    return wrap(new SmallVectorMemoryBuffer(std::move(output), false));
}
