#include "driver/program.h"

struct ptx_module **program_parse(struct arena *arena, const struct sources *sources,
                                  struct diagnostics *diags)
{
    struct ptx_module **modules = ARENA_ARRAY(arena, struct ptx_module *, sources->files.count);
    bool are_valid = true;
    for (uint32_t i = 0; i < sources->files.count; i++) {
        modules[i] = ptx_parse(arena, sources->files.items[i], diags);
        are_valid &= modules[i] != NULL;
    }
    return are_valid ? modules : NULL;
}

/* Without -rdc every source file is a program of its own, whatever linkage its PTX states. Only
 * kernels are shared: one name in two such files is one template or inline kernel. */
static void keep_to_itself(struct ptx_module *module)
{
    VEC_EACH (variable, &module->variables) {
        struct ptx_symbol *symbol = &(*variable)->symbol;
        if (symbol->linkage != PTX_LINKAGE_EXTERN)
            symbol->linkage = PTX_LINKAGE_INTERNAL;
    }
    VEC_EACH (function, &module->functions) {
        struct ptx_symbol *symbol = &(*function)->symbol;
        if (symbol->linkage == PTX_LINKAGE_VISIBLE || symbol->linkage == PTX_LINKAGE_WEAK)
            symbol->linkage = (*function)->is_kernel ? PTX_LINKAGE_WEAK : PTX_LINKAGE_INTERNAL;
    }
}

struct ptx_program *program_link(struct arena *arena, const struct choice *choice,
                                 struct ptx_module **modules, struct diagnostics *diags)
{
    for (uint32_t i = 0; i < choice->texts.count; i++) {
        if (choice->texts.items[i].module->linking == LINKING_WHOLE_PROGRAM)
            keep_to_itself(modules[i]);
    }
    return ptx_link(arena, modules, choice->texts.count, diags);
}

struct ptx_program *program_read(struct arena *arena, const struct ptx2gfx_input *files,
                                 size_t file_count, const char *variant, struct sources *sources,
                                 struct diagnostics *diags)
{
    struct inputs inputs;
    if (!inputs_read(arena, files, file_count, variant, &inputs, diags) ||
        !inputs_unpack(&inputs, &inputs.choices.items[0], sources, diags))
        return NULL;
    struct ptx_module **modules = program_parse(arena, sources, diags);
    return modules ? program_link(arena, &inputs.choices.items[0], modules, diags) : NULL;
}
