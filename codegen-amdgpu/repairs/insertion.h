/* Adding our passes to LLVM's. For the C++ files of this folder. */
#pragma once

#ifdef __cplusplus

#include <llvm/CodeGen/TargetPassConfig.h>

/* Puts `ours` after LLVM's pass of that name. It is fatal if LLVM has none, or does not run it. */
void insert_after(llvm::TargetPassConfig &passes, llvm::StringRef name, llvm::Pass *ours);

#endif
