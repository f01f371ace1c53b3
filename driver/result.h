/* What a translation hands back. It is complete in itself, so that it can be cached. */
#pragma once

#include "driver/ptx2gfx.h"
#include "support/bytes.h"
#include "support/diagnostics.h"

struct ptx2gfx_result {
    struct arena *arena; /* holds the result and all in it */
    enum ptx2gfx_status status;
    struct bytes output;
    VEC(struct ptx2gfx_diagnostic) diagnostics;
    VEC(struct ptx2gfx_kernel) kernels;
    struct text log;
};

struct ptx2gfx_result *result_new(void);

/* These copy what they are given. */
void result_set_output(struct ptx2gfx_result *result, struct bytes output);
void result_add_diagnostics(struct ptx2gfx_result *result, const struct diagnostics *diags);
void result_add_kernel(struct ptx2gfx_result *result, struct ptx2gfx_kernel kernel);
void result_add_message(struct ptx2gfx_result *result, enum ptx2gfx_severity severity,
                        const char *message);

struct bytes result_encode(struct arena *arena, const struct ptx2gfx_result *result);
struct ptx2gfx_result *result_decode(struct bytes encoded); /* NULL if it is damaged */
