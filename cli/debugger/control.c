/* The commands that move threads and set breakpoints, and the loop that reads commands. */
#include "cli/debugger/debugger.h"
#include "cli/debugger/reader.h"
#include "ir/lower/lower.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    const char *(*run)(struct debugger *d, char *words);
    const char *arguments, *help;
} commands[] = {
#define COMMAND(...) {__VA_ARGS__},
#include "cli/debugger/commands.def"
#undef COMMAND
};

static const char *resume(struct debugger *d, enum motion motion)
{
    d->motion = motion;
    d->is_stopped = false;
    d->has_moved = true;
    return NULL;
}

const char *command_continue(struct debugger *d, char *words)
{
    (void)words;
    return resume(d, MOTION_CONTINUE);
}

const char *command_run(struct debugger *d, char *words)
{
    return d->has_moved ? "the kernel is running already; use 'continue'"
                        : command_continue(d, words);
}

const char *command_quit(struct debugger *d, char *words)
{
    (void)words;
    return resume(d, MOTION_QUIT);
}

static const char *step_within(struct debugger *d, const char *count, unsigned depth)
{
    if (!strcmp(inspect_state(d->focus), "exited"))
        return "this thread has exited";
    d->steps_left = 1;
    if (*count &&
        (!element_parse(element_type_named("u32"), count, &d->steps_left) || !d->steps_left))
        return "the count is not a positive number";
    d->step_depth = depth;
    return resume(d, MOTION_STEP);
}

const char *command_step(struct debugger *d, char *words)
{
    return step_within(d, words, UINT32_MAX);
}

const char *command_next(struct debugger *d, char *words)
{
    return step_within(d, words, inspect_depth(d->focus));
}

const char *command_finish(struct debugger *d, char *words)
{
    unsigned depth = inspect_depth(d->focus) - d->frame;
    return depth > 1 ? step_within(d, words, depth - 1) : "this is the kernel's own frame";
}

static bool parse_id(const char *text, const uint32_t sizes[3], uint32_t id[3])
{
    memset(id, 0, 3 * sizeof *id);
    for (unsigned axis = 0; axis < 3; axis++) {
        char *end;
        unsigned long number = strtoul(text, &end, 10);
        if (end == text || number >= sizes[axis])
            return false;
        id[axis] = (uint32_t)number;
        if (*end != ',')
            return !end[strspn(end, " ")];
        text = end + 1;
    }
    return false;
}

const char *command_thread(struct debugger *d, char *words)
{
    const struct device_launch *shape = &d->launch->shape;
    struct thread_id current = inspect_id(d->focus), wanted = current;
    char *block = strstr(words, "block");
    if (block)
        *block = '\0';
    if ((*words && !parse_id(words, shape->block, wanted.thread)) ||
        (block && !parse_id(block + strlen("block"), shape->grid, wanted.block)))
        return "the launch has no such thread";
    const struct thread *thread = inspect_neighbour(
        d->focus, wanted.thread[0] +
                      shape->block[0] * (wanted.thread[1] + shape->block[1] * wanted.thread[2]));
    if (memcmp(wanted.block, current.block, sizeof wanted.block) != 0 ||
        !inspect_frame(thread, 0).instruction) {
        d->awaited = thread_text(d->arena, wanted);
        return resume(d, MOTION_CONTINUE);
    }
    d->focus = thread;
    d->chosen_at = inspect_frame(thread, 0).instruction;
    d->frame = 0;
    printf("Now in %s, %s\n", thread_text(d->arena, wanted), inspect_state(thread));
    debugger_show_place(d);
    return NULL;
}

static const struct ptx_instruction *instruction_from(const struct ptx_function *function,
                                                      uint32_t statement)
{
    while (statement < function->body.count &&
           function->body.items[statement].kind != PTX_STATEMENT_INSTRUCTION)
        statement++;
    return statement < function->body.count ? function->body.items[statement].instruction : NULL;
}

static const struct ptx_instruction *find_in(const struct sources *sources,
                                             const struct ptx_function *function, const char *place)
{
    if (!strcmp(function->symbol.name, place))
        return instruction_from(function, 0);
    VEC_EACH (label, &function->labels) {
        if (!strcmp((*label)->name, place))
            return instruction_from(function, (*label)->statement);
    }
    uint64_t line;
    const char *number = strchr(place, ':') ? strrchr(place, ':') + 1 : place;
    if (!element_parse(element_type_named("u32"), number, &line) ||
        line < sources_locate(sources, function->symbol.loc).line)
        return NULL;
    VEC_EACH (statement, &function->body) {
        if (statement->kind == PTX_STATEMENT_INSTRUCTION &&
            sources_locate(sources, statement->instruction->loc).line >= line)
            return statement->instruction;
    }
    return NULL;
}

static const struct ptx_instruction *find_place(const struct debugger *d, const char *place)
{
    const struct sources *sources = inspect_sources(d->focus);
    const struct ptx_instruction *inst =
        find_in(sources, inspect_frame(d->focus, d->frame).function, place);
    VEC_EACH (fn, &inspect_module(d->focus)->functions) {
        if (!inst && (*fn)->source && !lower_is_service((*fn)->source))
            inst = find_in(sources, (*fn)->source, place);
    }
    return inst;
}

static const char *add_breakpoint(struct debugger *d, struct breakpoint point)
{
    point.number = d->breakpoints.count + 1;
    VEC_PUSH(d->arena, &d->breakpoints, point);
    printf("%s %u: %s\n", point.type ? "Watchpoint" : "Breakpoint", point.number,
           point.description);
    return NULL;
}

const char *command_break(struct debugger *d, char *words)
{
    struct breakpoint point = {0};
    const char *place = strncmp(words, "if ", 3) ? strsep(&words, " ") : NULL;
    if (place && !(point.inst = *place ? find_place(d, place)
                                       : inspect_frame(d->focus, d->frame).instruction))
        return arena_printf(d->arena, "the kernel reaches no line, label or function '%s'", place);
    const char *error = !words ? NULL
                        : strncmp(words, "if ", 3)
                            ? "expected 'if' and a condition"
                            : condition_parse(d, words + 3, &point.condition);
    if (error)
        return error;
    const char *where =
        point.inst ? arena_printf(d->arena, "line %u",
                                  sources_locate(inspect_sources(d->focus), point.inst->loc).line)
                   : "anywhere";
    point.description = words ? arena_printf(d->arena, "%s %s", where, words) : where;
    return add_breakpoint(d, point);
}

const char *command_watch(struct debugger *d, char *words)
{
    char *last_word = strrchr(words, ' ');
    const struct element_type *type = last_word ? element_type_named(last_word + 1) : NULL;
    if (type)
        *last_word = '\0';
    struct expression_value address;
    const char *error = expression_evaluate(d, d->focus, d->frame, words, &address);
    return error ? error
                 : add_breakpoint(
                       d, (struct breakpoint){.description = words,
                                              .address = address.bits,
                                              .type = type ? type : element_type_named("b32")});
}

const char *command_delete(struct debugger *d, char *words)
{
    bool is_known = !*words;
    VEC_EACH (point, &d->breakpoints) {
        if (!*words || point->number == strtoul(words, NULL, 10))
            is_known = point->is_deleted = true;
    }
    return is_known ? NULL : "there is no such breakpoint";
}

const char *command_help(struct debugger *d, char *words)
{
    (void)words;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("%-44s%s\n",
               arena_printf(d->arena, "%s %s", commands[i].name, commands[i].arguments),
               commands[i].help);
    return NULL;
}

static const char *carry_out(struct debugger *d, char *line)
{
    for (size_t length = strlen(line); length && strchr(" \t", line[length - 1]);)
        line[--length] = '\0';
    line += strspn(line, " \t");
    size_t length = strcspn(line, " \t/");
    char *words = line + length + strspn(line + length, " \t");
    if (!*line || *line == '#')
        return NULL;
    if (!strcmp(line, "bt") || !strcmp(line, "where"))
        return command_backtrace(d, words);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (!strncmp(commands[i].name, line, length))
            return commands[i].run(d, words);
    }
    return arena_printf(d->arena, "there is no command '%.*s'; try 'help'", (int)length, line);
}

void debugger_converse(struct debugger *d)
{
    for (d->is_stopped = true; d->is_stopped;) {
        char *line = command_reader_next(d->arena, d->reader);
        const char *error = line ? carry_out(d, line) : resume(d, MOTION_QUIT);
        if (error)
            printf("error: %s\n", error);
    }
}
