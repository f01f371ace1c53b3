/* Clang offload bundles: one file with a code object for each of several targets. */
#pragma once

#include "support/bytes.h"
#include "support/text.h"

struct bundle_entry {
    const char *arch; /* such as "gfx1100" */
    struct bytes code;
};

bool bundle_recognises(struct bytes file);

struct bytes bundle_write(struct arena *arena, const struct bundle_entry *entries, size_t count);
