/* What a device has to say: translation errors, faults and the findings of checkers.
 * A message is complete in itself, so it outlives the program that it is about. */
#pragma once

#include "support/diagnostics.h"

struct device_message {
    enum severity severity;
    const char *file; /* NULL where the message has no place */
    uint32_t line, column;
    const char *text;
    const char *rendered; /* as it is printed: place, text, source line and caret */
};

/* Start with `struct device_report report = {arena};`. Notes follow what they explain. */
struct device_report {
    struct arena *arena;
    bool colour;
    VEC(struct device_message) messages;
};

/* Adds a message that has no place. */
void device_report_add(struct device_report *report, enum severity severity, const char *format,
                       ...) PRINTF_LIKE(3);
#define device_report_error(report, ...) device_report_add(report, SEVERITY_ERROR, __VA_ARGS__)
#define device_report_note(report, ...) device_report_add(report, SEVERITY_NOTE, __VA_ARGS__)

void device_report_diagnostics(struct device_report *report, const struct diagnostics *diags);
