/* From the caller's files to PTX texts. A fat binary may hold one source file in several
 * variants, so there may be several ways to choose. */
#pragma once

#include "container/container.h"
#include "driver/ptx2gfx.h"

struct chosen_ptx {
    const struct container_module *module;
    struct container_image *image;
};

/* One variant of each module. */
struct choice {
    const char *variant; /* the newest of them; NULL if all are PTX files */
    VEC(struct chosen_ptx) texts;
};

struct inputs {
    struct container_set set;
    VEC(struct choice) choices; /* newest first; at least one */
};

/* With a `variant`, there is just one choice: that variant, or for a module without it the newest
 * older one. Returns false after reporting why there is none. */
bool inputs_read(struct arena *arena, const struct ptx2gfx_input *files, size_t file_count,
                 const char *variant, struct inputs *inputs, struct diagnostics *diags);

/* Adds the chosen texts to `sources`, which must be empty, in order. */
bool inputs_unpack(struct inputs *inputs, const struct choice *choice, struct sources *sources,
                   struct diagnostics *diags);
