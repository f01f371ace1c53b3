/* The documented functions that are not implemented. A program starts even if it imports one. */
#include "cuda-runtime/state.h"

#define MISSING(name)                                                            \
    cuda_error name(void)                                                        \
    {                                                                            \
        return #name[2] == 'd' ? noted(UNSUPPORTED(#name)) : UNSUPPORTED(#name); \
    }
#include "cuda-runtime/missing.def"
