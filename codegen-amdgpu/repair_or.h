/* A repair of LLVM's code generator, which needs its C++ interface. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Holds for all code that this process generates from now on. */
void repair_folding_of_or(void);

#ifdef __cplusplus
}
#endif
