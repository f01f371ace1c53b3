/* Makes one packed instruction of two f32 operations, with LLVM's vectoriser. */
#include "codegen-amdgpu/emit.h"

#include <llvm-c/Transforms/PassBuilder.h>

static bool is_packed_integer_arithmetic(LLVMValueRef inst)
{
    LLVMTypeRef type = LLVMTypeOf(inst);
    return LLVMIsABinaryOperator(inst) && LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
           LLVMGetTypeKind(LLVMGetElementType(type)) == LLVMIntegerTypeKind;
}

static size_t count_packed_integer_arithmetic(LLVMModuleRef module)
{
    size_t count = 0;
    for (LLVMValueRef fn = LLVMGetFirstFunction(module); fn; fn = LLVMGetNextFunction(fn)) {
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(fn); block;
             block = LLVMGetNextBasicBlock(block)) {
            for (LLVMValueRef inst = LLVMGetFirstInstruction(block); inst;
                 inst = LLVMGetNextInstruction(inst))
                count += is_packed_integer_arithmetic(inst);
        }
    }
    return count;
}

/* To pair two integer operations, it turns one into the other's kind, and sometimes wrongly. So its
 * work is kept only if it has paired none. */
void pair_floats(struct emitter *e, LLVMTargetMachineRef machine)
{
    LLVMModuleRef paired = LLVMCloneModule(e->llvm_module), unwanted = paired;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMConsumeError(LLVMRunPasses(paired, "slp-vectorizer", machine, options));
    LLVMDisposePassBuilderOptions(options);
    if (count_packed_integer_arithmetic(paired) <=
        count_packed_integer_arithmetic(e->llvm_module)) {
        unwanted = e->llvm_module;
        e->llvm_module = paired;
    }
    LLVMDisposeModule(unwanted);
}
