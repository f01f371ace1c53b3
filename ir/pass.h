/* What a pass is. ir/pipeline.c lists them. */
#pragma once

#include "ir/builder.h"
#include "ir/pipeline.h"

struct ir_pass_context {
    const struct ir_options *options;
    struct diagnostics *diags; /* an error refuses the kernel */
    struct arena *scratch;     /* freed after the pass */
};

/* Returns whether anything changed. A pass over the whole module is run on the kernel alone. */
typedef bool ir_pass(struct ir_function *fn, struct ir_pass_context *context);
