/* Reads the text form, a line at a time. A semicolon starts a comment. */
#include "ir/edit.h"
#include "ir/names.h"
#include "ir/text.h"

#include <ctype.h>
#include <stdlib.h>

struct phi_input {
    struct ir_value *phi, *value;
    struct ir_block *from;
};

struct reader {
    struct ir_module *module;
    struct arena *arena;
    struct diagnostics *diags;
    bool has_failed;
    char *rest; /* of the line */
    source_loc loc;
    struct map symbols;

    struct ir_function *fn;
    struct ir_block *block;
    struct map names; /* of values and blocks */
    VEC(struct ir_block *) blocks;
    VEC(struct phi_input) phi_inputs;
};

static void fail(struct reader *r, const char *message, const char *word)
{
    if (!r->has_failed)
        diag_error(r->diags, r->loc, "%s '%s'", message, word);
    r->has_failed = true;
}

static char *next_word(struct reader *r)
{
    return strtok_r(NULL, " \t\r,", &r->rest);
}

static unsigned index_in(const char *const *names, unsigned count, const char *word)
{
    for (unsigned i = 1; i < count; i++) {
        if (!strcmp(names[i], word))
            return i;
    }
    return 0;
}
#define INDEX_IN(names, word) index_in(names, COUNT_OF(names), word)

static enum ir_type read_type(struct reader *r, const char *word)
{
    for (unsigned type = 1; type < IR_TYPE_COUNT; type++) {
        if (!strcmp(ir_types[type].name, word))
            return type;
    }
    fail(r, "unknown type", word);
    return IR_I32;
}

/* Cuts ":i32" off the word. */
static enum ir_type split_type(struct reader *r, char *word)
{
    char *colon = word + strcspn(word, ":");
    if (*colon)
        *colon++ = 0;
    return read_type(r, colon);
}

static struct ir_function *function_named(struct reader *r, const char *word)
{
    if (!map_get_string(&r->symbols, word))
        map_put_string(r->arena, &r->symbols, word, ir_function_new(r->module, word + 1));
    return map_get_string(&r->symbols, word);
}

static struct ir_block *block_named(struct reader *r, const char *word)
{
    if (!map_get_string(&r->names, word))
        map_put_string(r->arena, &r->names, word,
                       r->blocks.count ? ir_block_new(r->fn, NULL) : r->fn->entry);
    return map_get_string(&r->names, word);
}

/* Until it is defined, a value is a void copy of nothing. */
static bool is_placeholder(const struct ir_value *value)
{
    return value->op == IR_COPY && value->type == IR_VOID;
}

static struct ir_value *read_value(struct reader *r, char *word)
{
    if (*word != '%') {
        enum ir_type type = split_type(r, word);
        return *word == 'u' ? ir_undefined(r->fn, type)
                            : ir_constant(r->fn, type, strtoull(word, NULL, 0));
    }
    if (!map_get_string(&r->names, word))
        map_put_string(r->arena, &r->names, word, ir_value_new(r->fn, IR_COPY, IR_VOID));
    return map_get_string(&r->names, word);
}

static void define_value(struct reader *r, const char *name, struct ir_value *value)
{
    struct ir_value *earlier = map_get_string(&r->names, name);
    if (earlier && !is_placeholder(earlier))
        fail(r, "a second definition of", name);
    else if (earlier)
        ir_replace_uses(earlier, value);
    map_put_string(r->arena, &r->names, name, value);
}

static void order_phi_operands(struct reader *r)
{
    VEC_EACH (input, &r->phi_inputs) {
        input->value = ir_operand(input->phi, input->phi->attr.align++);
        r->loc = input->phi->loc;
    }
    VEC_EACH (input, &r->phi_inputs) {
        const struct ir_block *block = input->phi->block;
        uint32_t index = 0;
        while (index < block->predecessors.count && block->predecessors.items[index] != input->from)
            index++;
        if (index < block->predecessors.count && index < input->phi->operand_count)
            ir_set_operand(input->phi, index, input->value);
        else
            fail(r, "wrong predecessors in a phi of", r->fn->name);
        input->phi->attr.align = 0;
    }
}

static void end_function(struct reader *r)
{
    MAP_EACH (entry, &r->names) {
        if (*entry->key == '%' ? is_placeholder(entry->value)
                               : !((struct ir_block *)entry->value)->first)
            fail(r, "nothing defines", entry->key);
    }
    if (r->fn && !r->has_failed && r->blocks.count) {
        order_phi_operands(r);
        ir_order_blocks(r->fn, r->blocks.items, r->blocks.count);
    }
    r->names = (struct map){0};
    r->blocks.count = r->phi_inputs.count = 0;
    r->block = NULL;
}

static void read_function(struct reader *r, bool is_kernel)
{
    end_function(r);
    char *word = next_word(r);
    if (!word || *word != '&' || (r->fn = function_named(r, word))->loc) {
        fail(r, "expected the name of a new function, not", word ? word : "");
        return;
    }
    r->fn->loc = r->loc;
    if (is_kernel)
        r->module->kernel = r->fn;
    while ((word = next_word(r))) {
        enum ir_type type = *word == '%' ? split_type(r, word) : read_type(r, word);
        if (*word == '%')
            define_value(r, word, ir_add_parameter(r->fn, type));
        else
            VEC_PUSH(r->module->arena, &r->fn->results, type);
    }
}

static bool read_figure(const char *word, const char *key, int64_t *value)
{
    bool has_key = !strncmp(word, key, strlen(key));
    if (has_key)
        *value = (int64_t)strtoull(word + strlen(key), NULL, 0);
    return has_key;
}

static void read_variable(struct reader *r, char *qualifiers)
{
    struct ir_module *module = r->module;
    enum ir_space space = INDEX_IN(ir_space_names, strsep(&qualifiers, "."));
    char *name = next_word(r);
    int64_t size = 0, align = 1, offset = 0;
    for (const char *word; (word = next_word(r));) {
        if (!read_figure(word, "size=", &size) && !read_figure(word, "align=", &align) &&
            !read_figure(word, "offset=", &offset))
            fail(r, "unknown property", word);
    }
    if (!name || *name != '@' || !space || (space == IR_LOCAL && !r->fn)) {
        fail(r, "cannot declare", name ? name : "");
        return;
    }
    struct ir_variable *variable =
        ir_variable_new(module, arena_copy(r->arena, name + 1, strcspn(name + 1, "#")), space,
                        (uint64_t)size, (uint32_t)align);
    variable->offset = (uint32_t)offset;
    variable->is_dynamic = qualifiers;
    if (space == IR_SHARED)
        module->shared_size = (uint32_t)max_u64(module->shared_size, offset + variable->size);
    map_put_string(r->arena, &r->symbols, name, variable);
    if (space == IR_LOCAL)
        VEC_PUSH(module->arena, &r->fn->locals, variable);
    else if (space == IR_PARAM)
        VEC_PUSH(module->arena, &module->arguments, variable);
    else
        VEC_PUSH(module->arena, &module->variables, variable);
}

static void read_qualifier(struct reader *r, struct ir_value *inst, const char *word)
{
    struct ir_attributes *attr = &inst->attr;
    for (unsigned kind = 1; kind < IR_KIND_COUNT; kind++) {
        if (!strcmp(ir_kinds[kind].set, ir_ops[inst->op].kinds) &&
            !strcmp(ir_kinds[kind].name, word)) {
            attr->kind = kind;
            return;
        }
    }
    for (unsigned bit = 0; bit < COUNT_OF(ir_flag_names); bit++) {
        if (!strcmp(ir_flag_names[bit], word)) {
            attr->flags |= 1u << bit;
            return;
        }
    }
    if (INDEX_IN(ir_space_names, word))
        attr->space = INDEX_IN(ir_space_names, word);
    else if (INDEX_IN(ir_rounding_names, word))
        attr->rounding = INDEX_IN(ir_rounding_names, word);
    else if (INDEX_IN(ir_order_names, word))
        attr->order = INDEX_IN(ir_order_names, word);
    else if (!(attr->scope = INDEX_IN(ir_scope_names, word)))
        fail(r, "unknown qualifier", word);
}

static void read_operand(struct reader *r, struct ir_value *inst, char *word)
{
    int64_t align;
    if (*word == 'b' && inst->op == IR_PHI && inst->operand_count == inst->attr.align + 1) {
        inst->attr.align++; /* counts the predecessors named so far */
        VEC_PUSH(r->arena, &r->phi_inputs, (struct phi_input){inst, NULL, block_named(r, word)});
    } else if (*word == 'b' && ir_is(inst, OP_TERMINATOR) && r->block->successor_count < 2) {
        ir_add_edge(r->block, block_named(r, word));
    } else if (*word == '&') {
        inst->attr.callee = function_named(r, word);
    } else if (*word == '@') {
        if (!(inst->attr.variable = map_get_string(&r->symbols, word)))
            fail(r, "unknown variable", word);
    } else if (inst->op != IR_PHI && read_figure(word, "align=", &align)) {
        inst->attr.align = (uint32_t)align;
    } else if (*word == '%' || *word == '-' || *word == 'u' || isdigit((unsigned char)*word)) {
        ir_add_operand(r->fn, inst, read_value(r, word));
    } else if (!read_figure(word, "imm=", &inst->attr.imm)) {
        fail(r, "unexpected", word);
    }
}

static void read_instruction(struct reader *r, char *word)
{
    VEC(const char *) names = {0};
    VEC(enum ir_type) types = {0};
    for (; word && *word == '%'; word = next_word(r)) {
        VEC_PUSH(r->arena, &types, split_type(r, word));
        VEC_PUSH(r->arena, &names, word);
    }
    if (word && *word == '=')
        word = next_word(r);
    const char *name = word ? strsep(&word, ".") : "";
    unsigned op = 0;
    while (op < IR_OP_COUNT && strcmp(ir_ops[op].name, name) != 0)
        op++;
    bool has_parts = op < IR_OP_COUNT && ir_ops[op].has_parts;
    if (op == IR_OP_COUNT || !r->block || (types.count > 1 && !has_parts) ||
        (op == IR_COPY && !types.count)) {
        fail(r, "unknown or misplaced instruction", name);
        return;
    }

    struct ir_value *inst =
        ir_value_new(r->fn, op, has_parts || !types.count ? IR_VOID : types.items[0]);
    inst->loc = r->loc;
    ir_insert(r->block, NULL, inst);
    if (has_parts)
        ir_add_parts(r->fn, inst, types.count, types.items);
    for (unsigned i = 0; i < names.count; i++)
        define_value(r, names.items[i], ir_result(inst, i));
    while (word)
        read_qualifier(r, inst, strsep(&word, "."));
    while ((word = next_word(r)))
        read_operand(r, inst, word);
    if (op == IR_PHI)
        inst->attr.align = 0;
}

static void read_line(struct reader *r, char *line)
{
    line[strcspn(line, ";")] = 0;
    char *word = strtok_r(line, " \t\r,", &r->rest);
    if (!word)
        return;
    if (!strcmp(word, "kernel") || !strcmp(word, "function")) {
        read_function(r, *word == 'k');
    } else if (!strncmp(word, "variable.", 9)) {
        read_variable(r, word + 9);
    } else if (r->fn && !strcmp(word, "mutable")) {
        word = next_word(r);
        ir_add_mutable(r->fn, read_type(r, word ? word : ""), NULL);
    } else if (r->fn && *word == 'b' && word[strlen(word) - 1] == ':') {
        word[strlen(word) - 1] = 0;
        if ((r->block && !r->block->first) || (r->block = block_named(r, word))->first)
            fail(r, "an empty or repeated block at", word);
        VEC_PUSH(r->arena, &r->blocks, r->block);
    } else {
        read_instruction(r, word);
    }
}

struct ir_module *ir_read(const struct source_file *file, struct diagnostics *diags)
{
    struct reader r = {ir_module_new(), arena_new(), diags};
    char *text = arena_copy(r.arena, file->text, file->size);
    for (char *rest = text; rest && !r.has_failed;) {
        r.loc = file->start + (source_loc)(rest - text);
        read_line(&r, strsep(&rest, "\n"));
    }
    end_function(&r);
    arena_free(r.arena);
    if (!r.has_failed)
        return r.module;
    ir_module_free(r.module);
    return NULL;
}
