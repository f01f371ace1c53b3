/* What the caller asks for, checked and with the defaults filled in. */
#pragma once

#include "driver/cache.h"
#include "driver/ptx2gfx.h"
#include "ir/target.h"
#include "support/diagnostics.h"

struct request {
    const struct ptx2gfx_input *files;
    size_t file_count;
    bool wants_output;
    struct ptx2gfx_options options;
    VEC(const struct ir_target *) targets;
};

/* Fills in `options` and `targets`. Returns false after reporting why. */
bool request_read_options(struct request *request, const struct ptx2gfx_options *given,
                          struct diagnostics *diags);

struct cache_key request_cache_key(const struct request *request);

static inline bool request_has(const struct request *request, enum ptx2gfx_flag flag)
{
    return request->options.flags & flag;
}
