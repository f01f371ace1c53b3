/* The parser and the checker and, where the input is valid, lowering and the passes. */
#include "codegen-amdgpu/codegen.h"
#include "ir/lower/lower.h"
#include "ir/pipeline.h"
#include "tests/fuzz/fuzz.h"

static void translate(const struct ptx_program *program, const struct ptx_function *kernel,
                      const char *target, struct diagnostics *diags)
{
    struct ir_options options = {codegen_find_target(target), 2, .verify = true};
    struct ir_module *module = lower_kernel(program, kernel, &(struct lower_options){0}, diags);
    expect_explanation(diags, module && ir_run_pipeline(module, &options, diags));
    ir_module_free(module);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct sources sources = {arena};
    struct diagnostics diags = {arena, &sources};
    struct ptx_module *module = ptx_parse(arena, add_input(&sources, data, size), &diags);
    struct ptx_program *program =
        module ? lower_link(arena, &sources, &module, 1, 0, &diags) : NULL;
    expect_explanation(&diags, program);
    if (program) {
        ir_module_free(lower_data(program));
        VEC_EACH (function, &program->functions) {
            if ((*function)->is_kernel)
                translate(program, *function, size % 2 ? "gfx942" : "gfx1100", &diags);
        }
    }
    arena_free(arena);
    return 0;
}
