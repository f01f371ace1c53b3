#include "support/text.h"

#include <stdio.h>
#include <string.h>

/* Makes room for `size` more bytes and a NUL, and returns where they go. */
static char *reserve(struct text *text, size_t size)
{
    if (size >= text->capacity - text->size) {
        size_t capacity = max_u64(2 * text->capacity, text->size + size + 64);
        char *data = arena_alloc(text->arena, capacity);
        if (text->size)
            memcpy(data, text->data, text->size);
        text->data = data;
        text->capacity = capacity;
    }
    return text->data + text->size;
}

void text_append(struct text *text, const void *data, size_t size)
{
    char *end = reserve(text, size);
    if (size)
        memcpy(end, data, size);
    end[size] = '\0';
    text->size += size;
}

void text_puts(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0)
        arena_out_of_memory();

    char *end = reserve(text, (size_t)length);
    va_start(arguments, format);
    vsnprintf(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->size += (size_t)length;
}
