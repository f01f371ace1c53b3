#include "support/diagnostics.h"

/* Initialiser lines reach hundreds of kilobytes, so only this much shows each side of the caret. */
enum { EXCERPT_RADIUS = 100 };

static const struct {
    const char *name, *label, *coloured_label;
} severities[] = {
    [SEVERITY_NOTE] = {"note", "note:", "\033[1;36mnote:\033[0m"},
    [SEVERITY_WARNING] = {"warning", "warning:", "\033[1;35mwarning:\033[0m"},
    [SEVERITY_ERROR] = {"error", "error:", "\033[1;31merror:\033[0m"},
};

const char *severity_name(enum severity severity)
{
    return severities[severity].name;
}

const char *severity_label(enum severity severity, bool colour)
{
    return colour ? severities[severity].coloured_label : severities[severity].label;
}

void diag_report(struct diagnostics *diags, enum severity severity, source_loc loc,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(diags->arena, format, arguments);
    va_end(arguments);
    VEC_PUSH(diags->arena, &diags->list, (struct diagnostic){severity, loc, message});
    diags->error_count += severity == SEVERITY_ERROR;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

void diag_render_excerpt(struct text *out, struct source_position position)
{
    size_t length;
    const char *line = source_line(position.file, position.line, &length);
    size_t caret = min_u64(position.column - 1, length);
    size_t begin = caret > EXCERPT_RADIUS ? caret - EXCERPT_RADIUS : 0;
    size_t end = min_u64(caret + EXCERPT_RADIUS, length);
    while (begin < caret && continues_character(line[begin]))
        begin++;
    while (end > caret && end < length && continues_character(line[end]))
        end--;

    text_puts(out, begin ? "..." : "");
    for (size_t i = begin; i < end; i++) {
        bool is_control = (unsigned char)line[i] < ' ' && line[i] != '\t';
        text_append(out, is_control ? "?" : &line[i], 1);
    }
    text_puts(out, end < length ? "...\n" : "\n");

    text_puts(out, begin ? "   " : "");
    for (size_t i = begin; i < caret; i++) {
        if (!continues_character(line[i]))
            text_puts(out, line[i] == '\t' ? "\t" : " ");
    }
    text_puts(out, "^\n");
}

void diag_render_heading(struct text *out, const char *file, uint32_t line, uint32_t column,
                         enum severity severity, const char *message, bool colour)
{
    if (file)
        text_printf(out, "%s:%u:%u: ", file, line, column);
    else
        text_puts(out, "ptx2gfx: ");
    text_printf(out, "%s %s\n", severity_label(severity, colour), message);
}

void diag_render(struct text *out, const struct sources *sources,
                 const struct diagnostic *diagnostic, bool colour)
{
    struct source_position position = {0};
    if (diagnostic->loc != NO_LOC)
        position = sources_locate(sources, diagnostic->loc);

    diag_render_heading(out, position.file ? position.file->name : NULL, position.line,
                        position.column, diagnostic->severity, diagnostic->message, colour);
    if (position.file)
        diag_render_excerpt(out, position);
}

void diag_render_all(struct text *out, const struct diagnostics *diags, bool colour)
{
    VEC_EACH (diagnostic, &diags->list)
        diag_render(out, diags->sources, diagnostic, colour);
}
