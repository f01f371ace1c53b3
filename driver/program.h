/* The front half of the driver: from the caller's files to a linked syntax tree. */
#pragma once

#include "driver/inputs.h"
#include "ptx-parser/ptx.h"

/* Reads, parses and links PTX files and containers. Of several variants it takes `variant`, or
 * for NULL the newest. `sources` starts empty, and is what `diags` refers to. The result needs
 * nothing of `files`. Returns NULL after reporting why. It recurses on the caller's stack: see
 * driver/large_stack.h. */
struct ptx_program *program_read(struct arena *arena, const struct ptx2gfx_input *files,
                                 size_t file_count, const char *variant, struct sources *sources,
                                 struct diagnostics *diags);

/* One module for each of the `sources` that inputs_unpack() gave; NULL if any has errors. */
struct ptx_module **program_parse(struct arena *arena, const struct sources *sources,
                                  struct diagnostics *diags);

struct ptx_program *program_link(struct arena *arena, const struct choice *choice,
                                 struct ptx_module **modules, struct diagnostics *diags);
