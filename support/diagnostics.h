/* Messages about the input. Libraries collect them; the command line prints them. */
#pragma once

#include "support/source.h"
#include "support/text.h"

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

struct diagnostic {
    enum severity severity;
    source_loc loc;
    const char *message;
};

/* Start with `struct diagnostics diags = {arena, &sources};`. Notes follow what they explain. */
struct diagnostics {
    struct arena *arena;
    const struct sources *sources; /* may be NULL when every location is NO_LOC */
    VEC(struct diagnostic) list;
    uint32_t error_count;
};

void diag_report(struct diagnostics *diags, enum severity severity, source_loc loc,
                 const char *format, ...) PRINTF_LIKE(4);
#define diag_error(diags, loc, ...) diag_report(diags, SEVERITY_ERROR, loc, __VA_ARGS__)
#define diag_warning(diags, loc, ...) diag_report(diags, SEVERITY_WARNING, loc, __VA_ARGS__)
#define diag_note(diags, loc, ...) diag_report(diags, SEVERITY_NOTE, loc, __VA_ARGS__)

const char *severity_name(enum severity severity);
const char *severity_label(enum severity severity, bool colour); /* "error:" and the like */

/* Appends the line `FILE:LINE:COLUMN: error: TEXT`. Without a `file` the program's name stands
 * there. */
void diag_render_heading(struct text *out, const char *file, uint32_t line, uint32_t column,
                         enum severity severity, const char *message, bool colour);

/* Appends the source line and a caret under the position. */
void diag_render_excerpt(struct text *out, struct source_position position);

/* Appends `FILE:LINE:COLUMN: error: TEXT`, the source line and a caret. */
void diag_render(struct text *out, const struct sources *sources,
                 const struct diagnostic *diagnostic, bool colour);
void diag_render_all(struct text *out, const struct diagnostics *diags, bool colour);
