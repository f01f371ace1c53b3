/* From the IR to AMDGPU code objects, through LLVM and lld. LLVM may abort, so callers that must
 * survive run this in a process of their own. */
#pragma once

#include "ir/ir.h"
#include "ir/target.h"
#include "support/diagnostics.h"

/* The targets in the order of their table, then NULL. */
const struct ir_target *codegen_target_at(size_t index);
const struct ir_target *codegen_find_target(const char *name);

enum codegen_output { CODEGEN_OBJECT, CODEGEN_ASSEMBLY, CODEGEN_LLVM };

struct codegen_options {
    const struct ir_target *target;
    unsigned level; /* 0 to 3 */
    bool debug_info;
    enum codegen_output output;
};

/* Compiles modules that went through ir_run_pipeline for the target, and the data module, which
 * needs no pipeline, into one relocatable object or text, appended to `out`. An object of kernels
 * refers to global and const variables by name. Returns false with errors in `diags`. */
bool codegen_compile(struct ir_module *const *modules, size_t count,
                     const struct codegen_options *options, struct text *out,
                     struct diagnostics *diags);

/* Links relocatable objects into a code object, appended to `out`. */
bool codegen_link(const struct text *objects, size_t count, struct text *out,
                  struct diagnostics *diags);

const char *codegen_llvm_version(void);
