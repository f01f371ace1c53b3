/* Resolves .extern, .visible, .weak and .common symbols among modules, and names each definition.
 */
#include "ptx-parser/ptx.h"
#include "support/map.h"

struct linker {
    struct arena *arena;
    struct diagnostics *diags;
    struct map exports; /* from a name to the definition that wins */
    struct map names;   /* the link names given so far */
    unsigned renamed;
};

static void each_symbol(struct linker *linker, struct ptx_module *const *modules, size_t count,
                        void (*visit)(struct linker *, struct ptx_symbol *))
{
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (function, &modules[i]->functions)
            visit(linker, &(*function)->symbol);
        VEC_EACH (variable, &modules[i]->variables)
            visit(linker, &(*variable)->symbol);
        VEC_EACH (function, &modules[i]->functions) {
            VEC_EACH (variable, &(*function)->variables) {
                if ((*variable)->space != PTX_SPACE_PARAM && (*variable)->space != PTX_SPACE_LOCAL)
                    visit(linker, &(*variable)->symbol);
            }
        }
    }
}

static void report_clash(struct linker *linker, const struct ptx_symbol *symbol,
                         const struct ptx_symbol *other, const char *how)
{
    diag_error(linker->diags, symbol->loc, "'%s' %s in '%s'", symbol->name, how,
               other->module->source->name);
    diag_note(linker->diags, other->loc, "the other one is here");
}

static uint64_t strength(struct ptx_symbol *symbol)
{
    switch (symbol->linkage) {
    case PTX_LINKAGE_VISIBLE: return UINT64_MAX;
    case PTX_LINKAGE_COMMON: return symbol->is_function ? 0 : ptx_as_variable(symbol)->size;
    default: return 0;
    }
}

static void export(struct linker *linker, struct ptx_symbol *symbol)
{
    if (!symbol->definition || symbol->linkage == PTX_LINKAGE_INTERNAL)
        return;
    struct ptx_symbol *rival = map_get_string(&linker->exports, symbol->name);
    if (rival && rival->linkage == PTX_LINKAGE_VISIBLE && symbol->linkage == PTX_LINKAGE_VISIBLE)
        report_clash(linker, symbol, rival, "is also defined");
    else if (!rival || strength(symbol) > strength(rival))
        map_put_string(linker->arena, &linker->exports, symbol->name, symbol);
}

static bool agree(struct ptx_symbol *a, struct ptx_symbol *b)
{
    if (a->is_function || b->is_function)
        return a->is_function == b->is_function &&
               ptx_signatures_agree(ptx_as_function(a), ptx_as_function(b));
    const struct ptx_variable *declared = ptx_as_variable(a), *defined = ptx_as_variable(b);
    return declared->space == defined->space && declared->size <= defined->size;
}

static void import(struct linker *linker, struct ptx_symbol *symbol)
{
    struct ptx_symbol *winner = symbol->linkage == PTX_LINKAGE_INTERNAL
                                    ? NULL
                                    : map_get_string(&linker->exports, symbol->name);
    if (winner && !agree(symbol, winner))
        report_clash(linker, symbol, winner, "is declared differently");
    else if (winner)
        symbol->definition = winner->definition;
    if (symbol->is_function && symbol->definition)
        ptx_as_function(symbol->definition)->is_address_taken |=
            ptx_as_function(symbol)->is_address_taken;
}

static void give_name(struct linker *linker, struct ptx_symbol *symbol)
{
    if (symbol->definition != symbol || symbol->link_name)
        return;
    const char *name = symbol->name;
    /* No PTX name has a dot, and LLVM gives names that start with "llvm." a meaning. */
    if (map_get_string(&linker->names, name))
        name = arena_printf(linker->arena, "%s%s.%u", strcmp(name, "llvm") ? "" : "_", name,
                            ++linker->renamed);
    map_put_string(linker->arena, &linker->names, name, symbol);
    symbol->link_name = name;
}

static void name_public(struct linker *linker, struct ptx_symbol *symbol)
{
    if (symbol->linkage != PTX_LINKAGE_INTERNAL ||
        (symbol->is_function && ptx_as_function(symbol)->is_kernel))
        give_name(linker, symbol);
}

struct ptx_program *ptx_link(struct arena *arena, struct ptx_module *const *modules, size_t count,
                             struct diagnostics *diags)
{
    struct linker linker = {arena, diags};
    uint32_t earlier_errors = diags->error_count;
    each_symbol(&linker, modules, count, export);
    each_symbol(&linker, modules, count, import);
    each_symbol(&linker, modules, count, name_public);
    each_symbol(&linker, modules, count, give_name);
    if (diags->error_count > earlier_errors)
        return NULL;

    struct ptx_program *program = ARENA_NEW(arena, struct ptx_program);
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(arena, &program->modules, modules[i]);
        VEC_EACH (variable, &modules[i]->variables) {
            if ((*variable)->symbol.link_name)
                VEC_PUSH(arena, &program->variables, *variable);
        }
        VEC_EACH (function, &modules[i]->functions) {
            if ((*function)->symbol.link_name)
                VEC_PUSH(arena, &program->functions, *function);
        }
    }
    return program;
}
