/* The commands that show a stopped launch. */
#include "cli/debugger/debugger.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void show_line(const struct source_file *file, uint32_t line, const char *mark)
{
    size_t length;
    const char *text = source_line(file, line, &length);
    printf("%s%u\t%.*s\n", mark, line, (int)length, text);
}

void debugger_show_place(const struct debugger *d)
{
    struct frame_view frame = inspect_frame(d->focus, d->frame);
    printf("%u\t%s;", frame.position.line,
           frame.instruction ? statement_text(d->arena, &frame) : "");
    if (frame.origin && frame.origin->file)
        printf("  // %s:%u", frame.origin->file, frame.origin->line);
    putchar('\n');
}

struct format {
    uint64_t count;
    const struct element_type *type; /* NULL for the value's own */
};

/* Takes "/4f32" off the front. gdb's letters x, d, u and f stand for types of four bytes. */
static const char *take_format(char **words, struct format *format)
{
    *format = (struct format){1};
    if (**words != '/')
        return NULL;
    char *name, *text = strsep(words, " ") + 1;
    format->count = strtoul(text, &name, 10);
    format->count += name == text;
    const char *letter = strlen(name) == 1 ? strchr("udfx", *name) : NULL;
    static const char *const by_letter[] = {
        ['u'] = "u32", ['d'] = "s32", ['f'] = "f32", ['x'] = "b32"};
    format->type = element_type_named(letter ? by_letter[(int)*letter] : name);
    return format->type || !*name ? NULL : "the types are " ELEMENT_TYPE_NAMES;
}

static const char *value_text(const struct debugger *d, const struct thread *thread, unsigned frame,
                              const char *words, const struct element_type *type)
{
    struct expression_value value;
    const char *error = expression_evaluate(d, thread, frame, words, &value);
    if (error)
        return arena_printf(d->arena, "? (%s)", error);
    if (value.reg)
        return register_text(
            d->arena, thread, frame, value.reg,
            type ? type : register_type_by_use(inspect_frame(thread, frame).function, value.reg));
    type = type ? type : value.type;
    return element_text(d->arena, type, value.bits & low_mask(8 * type->size));
}

static const char *take_value(struct debugger *d, char **words, struct format *format,
                              struct expression_value *value)
{
    const char *error = take_format(words, format);
    return error ? error : expression_evaluate(d, d->focus, d->frame, *words, value);
}

const char *command_print(struct debugger *d, char *words)
{
    struct format format;
    const char *error = take_value(d, &words, &format, &(struct expression_value){0});
    if (!error)
        printf("%s = %s\n", words, value_text(d, d->focus, d->frame, words, format.type));
    return error;
}

const char *command_warp(struct debugger *d, char *words)
{
    struct format format;
    const char *error = take_value(d, &words, &format, &(struct expression_value){0});
    const struct thread *thread;
    for (uint32_t lane = 0;
         !error && lane < 32 &&
         (thread = inspect_neighbour(d->focus, inspect_index(d->focus) / 32 * 32 + lane));
         lane++) {
        bool is_live = strcmp(inspect_state(thread), "exited") != 0;
        printf("lane %2u: %s\n", lane,
               is_live ? value_text(d, thread, 0, words, format.type) : "exited");
    }
    return error;
}

const char *command_examine(struct debugger *d, char *words)
{
    struct format format;
    struct expression_value address;
    const char *error = take_value(d, &words, &format, &address);
    const struct element_type *type = format.type ? format.type : element_type_named("b32");
    for (uint64_t i = 0; !error && i < format.count; i++) {
        uint64_t bits = 0, offset = i * type->size;
        if (!inspect_memory(d->focus, address.bits + offset, &bits, type->size))
            return arena_printf(
                d->arena,
                "there is no memory at 0x%" PRIx64
                "; for an offset into a space, write shared:, local: or param: before it",
                address.bits + offset);
        printf("[%" PRIu64 "] = %s\n", i, element_text(d->arena, type, bits));
    }
    return error;
}

const char *command_backtrace(struct debugger *d, char *words)
{
    (void)words;
    for (unsigned i = 0; i < inspect_depth(d->focus); i++) {
        struct frame_view frame = inspect_frame(d->focus, i);
        printf("#%u  %s at %s:%u\n", i, frame.function->symbol.name, frame.position.file->name,
               frame.position.line);
    }
    return NULL;
}

const char *command_frame(struct debugger *d, char *words)
{
    unsigned long number = *words ? strtoul(words, NULL, 10) : d->frame;
    if (number >= inspect_depth(d->focus))
        return "there is no such frame";
    d->frame = (unsigned)number;
    debugger_show_place(d);
    return NULL;
}

const char *command_list(struct debugger *d, char *words)
{
    enum { AROUND = 5 };
    struct source_position here = inspect_frame(d->focus, d->frame).position;
    uint64_t centre = *words ? strtoul(words, NULL, 10) : here.line;
    for (uint64_t line = max_u64(centre, AROUND + 1) - AROUND;
         line <= centre + AROUND && line <= here.file->line_offsets.count; line++)
        show_line(here.file, (uint32_t)line, line == here.line ? "=> " : "   ");
    return NULL;
}

static void list_registers(const struct debugger *d)
{
    const struct ptx_function *function = inspect_frame(d->focus, d->frame).function;
    VEC_EACH (reg, &function->registers)
        printf("%s = %s\n", (*reg)->name,
               register_text(d->arena, d->focus, d->frame, *reg,
                             register_type_by_use(function, *reg)));
}

/* Neighbours in one state at one line share a row. */
static void list_threads(const struct debugger *d)
{
    const struct thread *first = inspect_neighbour(d->focus, 0), *thread = first;
    for (uint32_t index = 1; thread; index++) {
        thread = inspect_neighbour(d->focus, index);
        uint32_t line = inspect_frame(first, 0).position.line;
        if (thread && inspect_frame(thread, 0).position.line == line &&
            !strcmp(inspect_state(thread), inspect_state(first)))
            continue;
        printf("threads %u to %u: %s, at line %u\n", inspect_index(first), index - 1,
               inspect_state(first), line);
        first = thread;
    }
}

static void list_breakpoints(const struct debugger *d)
{
    VEC_EACH (point, &d->breakpoints) {
        if (!point->is_deleted)
            printf("%u: %s%s\n", point->number, point->type ? "watch " : "", point->description);
    }
}

const char *command_info(struct debugger *d, char *words)
{
    switch (*words) {
    case 'b': list_breakpoints(d); return NULL;
    case 'r': list_registers(d); return NULL;
    case 't': list_threads(d); return NULL;
    default: return "choose breakpoints, registers or threads";
    }
}
