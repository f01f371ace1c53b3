/* Line tables. They lead to the CUDA source where the PTX has .loc directives, and else to the PTX.
 * A line of CUDA source is recorded as inlined at its PTX line, so both can be found. */
#include "codegen-amdgpu/emit.h"

#include <llvm-c/DebugInfo.h>
#include <stdio.h>
#include <stdlib.h>

struct debug_info {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef function;
    struct map scopes; /* of the current function, by file name */
};

static LLVMMetadataRef file_named(const struct emitter *e, const char *name)
{
    return LLVMDIBuilderCreateFile(e->debug->builder, name, strlen(name), "", 0);
}

static struct source_position locate(const struct emitter *e, source_loc loc)
{
    return sources_locate(e->diags->sources, loc);
}

void debug_info_begin(struct emitter *e)
{
    if (!e->module->kernel || !(e->options->debug_info || e->options->output == CODEGEN_ASSEMBLY))
        return;
    e->debug = ARENA_NEW(e->arena, struct debug_info);
    e->debug->builder = LLVMCreateDIBuilder(e->llvm_module);
    LLVMDIBuilderCreateCompileUnit(e->debug->builder, LLVMDWARFSourceLanguageC,
                                   file_named(e, locate(e, e->module->kernel->loc).file->name),
                                   "ptx2gfx", 7, e->options->level, "", 0, 0, "", 0,
                                   LLVMDWARFEmissionLineTablesOnly, 0, false, false, "", 0, "", 0);
    LLVMAddModuleFlag(e->llvm_module, LLVMModuleFlagBehaviorWarning, "Debug Info Version", 18,
                      LLVMValueAsMetadata(emit_i32(e, LLVMDebugMetadataVersion())));
    LLVMAddModuleFlag(e->llvm_module, LLVMModuleFlagBehaviorWarning, "Dwarf Version", 13,
                      LLVMValueAsMetadata(emit_i32(e, 4)));
}

static LLVMMetadataRef new_scope(struct emitter *e, const char *file_name, unsigned line)
{
    LLVMDIBuilderRef builder = e->debug->builder;
    LLVMMetadataRef file = file_named(e, file_name),
                    type =
                        LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero);
    const char *name = e->function.ir->name;
    return LLVMDIBuilderCreateFunction(builder, file, name, strlen(name), "", 0, file, line, type,
                                       false, true, line, LLVMDIFlagZero, e->options->level);
}

void debug_info_enter(struct emitter *e, const struct ir_function *fn)
{
    if (!e->debug)
        return;
    struct source_position position = locate(e, fn->loc);
    e->debug->function = new_scope(e, position.file->name, position.line);
    e->debug->scopes = (struct map){0};
    LLVMSetSubprogram(e->function.llvm, e->debug->function);
    debug_info_locate(e, fn->loc);
}

void debug_info_locate(struct emitter *e, source_loc loc)
{
    if (!e->debug || !loc)
        return;
    struct source_position position = locate(e, loc);
    LLVMMetadataRef scope = LLVMDIBuilderCreateLexicalBlockFile(
        e->debug->builder, e->debug->function, file_named(e, position.file->name), 0);
    LLVMMetadataRef location =
        LLVMDIBuilderCreateDebugLocation(e->context, position.line, position.column, scope, NULL);
    const struct ir_origin *origin =
        e->options->output == CODEGEN_ASSEMBLY ? NULL : ir_origin_of(e->module, loc);
    if (origin) {
        if (!map_get_string(&e->debug->scopes, origin->file))
            map_put_string(e->arena, &e->debug->scopes, origin->file,
                           new_scope(e, origin->file, 1));
        location = LLVMDIBuilderCreateDebugLocation(e->context, origin->line, origin->column,
                                                    map_get_string(&e->debug->scopes, origin->file),
                                                    location);
    }
    LLVMSetCurrentDebugLocation2(e->builder, location);
}

void debug_info_end(struct emitter *e)
{
    if (!e->debug)
        return;
    LLVMDIBuilderFinalize(e->debug->builder);
    LLVMDisposeDIBuilder(e->debug->builder);
}

/* LLVM follows a .loc with the comment "; FILE:LINE:COLUMN". */
static const char *ptx_line_of(const struct emitter *e, const char *directive, size_t *length)
{
    const char *comment = strstr(directive, "; ");
    VEC_EACH (file, &e->diags->sources->files) {
        size_t name_length = strlen((*file)->name);
        if (!comment || strncmp(comment + 2, (*file)->name, name_length) != 0 ||
            comment[2 + name_length] != ':')
            continue;
        unsigned long line = strtoul(comment + 3 + name_length, NULL, 10);
        if (line)
            return source_line(*file, (uint32_t)line, length);
    }
    return NULL;
}

void append_annotated(const struct emitter *e, const char *assembly, struct text *out)
{
    const char *shown = NULL;
    bool is_in_debug_section = false;
    for (char *rest = arena_strdup(e->arena, assembly), *line;
         (line = strsep(&rest, "\n")) && rest;) {
        if (!strncmp(line, "\t.section", 9) || !strncmp(line, "\t.amdgpu_metadata", 17))
            is_in_debug_section = strstr(line, ".debug_");
        bool is_location = !strncmp(line, "\t.loc\t", 6);
        size_t length;
        const char *source = is_location ? ptx_line_of(e, line, &length) : NULL;
        if (source && source != shown) {
            size_t indent = min_u64(strspn(source, " \t"), length);
            text_printf(out, "; %.*s\n", (int)(length - indent), (shown = source) + indent);
        }
        bool is_debug = is_location || is_in_debug_section || !strncmp(line, "\t.file\t", 7) ||
                        !strncmp(line, ".Ltmp", 5);
        if (e->options->debug_info || !is_debug)
            text_printf(out, "%s\n", line);
    }
}
