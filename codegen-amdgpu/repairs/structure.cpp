/* StructurizeCFG hoists a phi's free input out of an else block, and then rewires the phis that it
 * made, in a way that can lose another input. We hoist such inputs first, so that it finds none. */
#include "codegen-amdgpu/repairs/insertion.h"
#include "codegen-amdgpu/repairs/repairs.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/IR/Dominators.h>
#include <llvm/InitializePasses.h>
#include <llvm/PassRegistry.h>
#include <llvm/Target/RegisterTargetPassConfigCallback.h>

using namespace llvm;

namespace
{

bool would_be_hoisted(const Instruction &inst, const TargetTransformInfo &costs)
{
    auto is_fed_from_here = [&](const Use &use) {
        const auto *phi = dyn_cast<PHINode>(use.getUser());
        return phi && phi->getIncomingBlock(use) == inst.getParent();
    };
    auto is_made_here = [&](const Value *operand) {
        const auto *source = dyn_cast<Instruction>(operand);
        return source && source->getParent() == inst.getParent();
    };
    return any_of(inst.uses(), is_fed_from_here) && none_of(inst.operands(), is_made_here) &&
           isSafeToSpeculativelyExecute(&inst) &&
           costs.getInstructionCost(&inst, TargetTransformInfo::TCK_Latency) == 0;
}

struct HoistPass : FunctionPass {
    static inline char ID;

    HoistPass() : FunctionPass(ID)
    {
    }

    void getAnalysisUsage(AnalysisUsage &usage) const override
    {
        usage.addRequired<DominatorTreeWrapperPass>();
        usage.addRequired<TargetTransformInfoWrapperPass>();
        usage.setPreservesCFG();
    }

    bool runOnFunction(Function &function) override
    {
        DominatorTree &tree = getAnalysis<DominatorTreeWrapperPass>().getDomTree();
        const auto &costs = getAnalysis<TargetTransformInfoWrapperPass>().getTTI(function);
        for (DomTreeNode *node : post_order(tree.getRootNode())) {
            for (Instruction &inst : make_early_inc_range(*node->getBlock())) {
                if (node->getIDom() && would_be_hoisted(inst, costs))
                    inst.moveBefore(node->getIDom()->getBlock()->getTerminator()->getIterator());
            }
        }
        return true;
    }
};

} // namespace

void repair_structuriser(void)
{
    static const RegisterTargetPassConfigCallback registration(
        [](TargetMachine &, PassManagerBase &, TargetPassConfig *passes) {
            initializeUnifyLoopExitsLegacyPassPass(*PassRegistry::getPassRegistry());
            if (is_repaired(REPAIR_hoisted_input))
                insert_after(*passes, "unify-loop-exits", new HoistPass);
        });
}
