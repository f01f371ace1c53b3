#include "device/report.h"

static void add_message(struct device_report *report, struct device_message message,
                        const char *excerpt)
{
    struct text out = {report->arena};
    diag_render_heading(&out, message.file, message.line, message.column, message.severity,
                        message.text, report->colour);
    text_puts(&out, excerpt);
    message.rendered = text_string(&out);
    message.text = arena_strdup(report->arena, message.text);
    message.file = message.file ? arena_strdup(report->arena, message.file) : NULL;
    VEC_PUSH(report->arena, &report->messages, message);
}

void device_report_add(struct device_report *report, enum severity severity, const char *format,
                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(report->arena, format, arguments);
    va_end(arguments);
    add_message(report, (struct device_message){severity, .text = text}, "");
}

void device_report_diagnostics(struct device_report *report, const struct diagnostics *diags)
{
    VEC_EACH (diagnostic, &diags->list) {
        struct device_message message = {diagnostic->severity, .text = diagnostic->message};
        struct text excerpt = {report->arena};
        if (diagnostic->loc != NO_LOC) {
            struct source_position position = sources_locate(diags->sources, diagnostic->loc);
            message.file = position.file->name;
            message.line = position.line;
            message.column = position.column;
            diag_render_excerpt(&excerpt, position);
        }
        add_message(report, message, text_string(&excerpt));
    }
}
