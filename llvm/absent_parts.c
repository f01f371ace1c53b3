/* What lld and LLVM's LTO library refer to, but a program that links only AMDGPU lacks.
 * They are reached only when bitcode is linked, and we link machine code. */
#include <stdlib.h>

/* LLVM's lists name AMDGPU too, whose real definitions must stay. */
#define LLVMInitializeAMDGPUTargetInfo unused_target_info
#define LLVMInitializeAMDGPUTarget unused_target
#define LLVMInitializeAMDGPUTargetMC unused_target_mc
#define LLVMInitializeAMDGPUAsmPrinter unused_asm_printer
#define LLVMInitializeAMDGPUAsmParser unused_asm_parser

#define ABSENT(name) \
    void name(void)  \
    {                \
    }

#define LLVM_TARGET(target)                    \
    ABSENT(LLVMInitialize##target##TargetInfo) \
    ABSENT(LLVMInitialize##target##Target)     \
    ABSENT(LLVMInitialize##target##TargetMC)
#include <llvm/Config/Targets.def>

#define LLVM_ASM_PRINTER(target) ABSENT(LLVMInitialize##target##AsmPrinter)
#include <llvm/Config/AsmPrinters.def>

#define LLVM_ASM_PARSER(target) ABSENT(LLVMInitialize##target##AsmParser)
#include <llvm/Config/AsmParsers.def>

void polly_plugin_info(void) __asm__("_Z18getPollyPluginInfov");

void polly_plugin_info(void)
{
    abort();
}
