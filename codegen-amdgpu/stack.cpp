/* Frames have their sizes only once LLVM has allocated registers. It finishes a kernel after the
 * functions that it calls, and gives each of those a symbol with the size of its frames. */
#include "codegen-amdgpu/stack.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineInstrBuilder.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

/* A function whose only caller was dead code may still call itself. */
SetVector<const Function *> reached_from(const Function &kernel)
{
    SetVector<const Function *> reached;
    reached.insert(&kernel);
    for (size_t i = 0; i < reached.size(); i++) {
        for (const Instruction &inst : instructions(reached[i])) {
            const auto *call = dyn_cast<CallInst>(&inst);
            if (call && call->getCalledFunction() && call->getCalledFunction()->hasLocalLinkage())
                reached.insert(call->getCalledFunction());
        }
    }
    return reached;
}

/* With those of the functions that it calls, recursion aside. */
uint64_t largest_frame(MachineFunction &kernel)
{
    int64_t largest = 0;
    SetVector<const Function *> reached = reached_from(kernel.getFunction());
    for (const Function *function : drop_begin(reached)) {
        const MCSymbol *symbol =
            kernel.getContext().lookupSymbol(".L" + function->getName() + ".private_seg_size");
        int64_t size = 0;
        if (!symbol || !symbol->isVariable() ||
            !symbol->getVariableValue()->evaluateAsAbsolute(size))
            kernel.getFunction().getContext().emitError(
                "internal error: LLVM gave no frame size for " + function->getName());
        largest = std::max(largest, size);
    }
    return largest;
}

void define(MachineFunction &kernel, const char *symbol, uint64_t value)
{
    std::string directive = (Twine(".set ") + symbol + ", " + Twine(value)).str();
    BuildMI(kernel.front(), kernel.front().begin(), DebugLoc(),
            kernel.getSubtarget().getInstrInfo()->get(TargetOpcode::INLINEASM))
        .addExternalSymbol(kernel.createExternalSymbolName(directive))
        .addImm(InlineAsm::Extra_HasSideEffects);
}

/* HIP gives a kernel with a dynamic stack no more than 16 KiB, so the default counts the frames in
 * while that leaves half. */
uint64_t private_size(const Function &kernel, uint64_t frames)
{
    enum { HIP_LIMIT = 16 << 10 };
    uint64_t asked = kernel.getFnAttributeAsParsedInteger(STACK_SIZE_ATTRIBUTE),
             size = asked ? frames + asked : std::max<uint64_t>(frames + HIP_LIMIT / 2, HIP_LIMIT);
    return std::max(frames, std::min(alignTo(size, 16),
                                     kernel.getFnAttributeAsParsedInteger(STACK_LIMIT_ATTRIBUTE)));
}

struct StackSizer : MachineFunctionPass {
    static inline char ID;

    StackSizer() : MachineFunctionPass(ID)
    {
    }

    bool runOnMachineFunction(MachineFunction &kernel) override
    {
        if (!kernel.getFunction().hasFnAttribute(STACK_SIZE_ATTRIBUTE))
            return false;
        MachineFrameInfo &frame = kernel.getFrameInfo();
        uint64_t callees = largest_frame(kernel), frames = frame.getStackSize() + callees;
        define(kernel, STACK_START_SYMBOL, frames);
        define(kernel, LARGEST_FRAME_SYMBOL, callees);
        /* LLVM adds the callees again, and marks the stack as dynamic for such an object. */
        frame.setStackSize(private_size(kernel.getFunction(), frames) - callees);
        frame.CreateVariableSizedObject(Align(1), nullptr);
        return true;
    }
};

} // namespace

void stack_add_pass(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
            passes->insertPass(&BranchRelaxationPassID, new StackSizer);
        });
}
