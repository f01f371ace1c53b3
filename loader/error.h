/* The message behind ptx2gfx_loader_error(). */
#pragma once

#include "loader/loader.h"
#include "support/bits.h"

/* Records the message and returns `status`. */
ptx2gfx_loader_status loader_fail(ptx2gfx_loader_status status, const char *format, ...)
    PRINTF_LIKE(2);

static inline ptx2gfx_loader_status loader_out_of_memory(void)
{
    return loader_fail(PTX2GFX_LOADER_OUT_OF_MEMORY, "out of host memory");
}

/* Returns from the calling function unless the loader status is OK. */
#define LOADER_TRY(call)                        \
    do {                                        \
        ptx2gfx_loader_status failure = (call); \
        if (failure)                            \
            return failure;                     \
    } while (0)
