/* Keeps LLVM from reusing a loop's lane masks outside it. For the C++ files. */
#pragma once

#ifdef __cplusplus

#include <llvm/ADT/StringRef.h>
#include <llvm/Pass.h>

/* Whether LLVM's pass of that name must run between the two below. */
bool merges_instructions(llvm::StringRef pass);

llvm::Pass *new_loop_labeller();
llvm::Pass *new_label_remover();

#endif
