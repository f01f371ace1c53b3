/* From checked PTX to the IR. */
#pragma once

#include "ir/ir.h"
#include "ptx-parser/ptx.h"

struct lower_options {
    /* Results of .ftz operations next to the smallest normal are NVIDIA's, at a cost. */
    bool exact_ftz;
    /* For debugging: the result is not in SSA form. PTX registers stay named mutable variables,
     * every access to one is a GET or SET, and a STATEMENT precedes each instruction. */
    bool observe;
};

/* ptx_link, after adding the device services (vprintf, malloc, ...) that the modules call but do
 * not define. Their text is added to `sources`. */
struct ptx_program *lower_link(struct arena *arena, struct sources *sources,
                               struct ptx_module *const *modules, size_t count,
                               struct diagnostics *diags);

/* The kernel with all that it reaches, or NULL if it is refused. Free it with ir_module_free. */
struct ir_module *lower_kernel(const struct ptx_program *program, const struct ptx_function *kernel,
                               const struct lower_options *options, struct diagnostics *diags);

/* The data module, which defines every global and const variable under its link name. A variable
 * whose initialiser names an undefined symbol is left out; kernels that reach it are refused. */
struct ir_module *lower_data(const struct ptx_program *program);
