/* What the libFuzzer targets share. scripts/fuzz builds and runs them. */
#pragma once

#include "support/diagnostics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline const struct source_file *add_input(struct sources *sources, const uint8_t *data,
                                                  size_t size)
{
    return sources_add(sources, "input", arena_copy(sources->arena, data, size), size);
}

/* A refusal must say why, and the reason must not be a fault that the verifier found. */
static inline void expect_explanation(const struct diagnostics *diags, bool succeeded)
{
    struct text messages = {diags->arena};
    diag_render_all(&messages, diags, false);
    bool is_wrong = !succeeded && !diags->error_count;
    VEC_EACH (diagnostic, &diags->list)
        is_wrong |= !strncmp(diagnostic->message, "invalid IR", strlen("invalid IR"));
    if (is_wrong) {
        fputs(text_string(&messages), stderr);
        abort();
    }
}
