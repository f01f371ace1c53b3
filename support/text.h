/* Text or bytes that grow in an arena. Start with `struct text out = {arena};`. */
#pragma once

#include "support/arena.h"

struct text {
    struct arena *arena;
    char *data; /* followed by a NUL; NULL until something is added */
    size_t size, capacity;
};

void text_append(struct text *text, const void *data, size_t size);
void text_puts(struct text *text, const char *string);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);

static inline const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}
