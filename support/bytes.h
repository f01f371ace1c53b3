/* A view of bytes, and reading from its front without passing its end. */
#pragma once

#include "support/bits.h"

#include <string.h>

struct bytes {
    const char *data;
    size_t size;
};

static inline bool bytes_start_with(struct bytes bytes, const void *prefix, size_t size)
{
    return bytes.size >= size && !memcmp(bytes.data, prefix, size);
}

/* Moves the first `size` bytes of `rest` into `taken`; false if it has fewer. */
static inline bool bytes_take(struct bytes *rest, uint64_t size, struct bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (struct bytes){rest->data, size};
    *rest = (struct bytes){rest->data + size, rest->size - size};
    return true;
}

/* The same, copying them. */
static inline bool bytes_take_into(struct bytes *rest, void *into, size_t size)
{
    struct bytes taken;
    if (!bytes_take(rest, size, &taken))
        return false;
    memcpy(into, taken.data, size);
    return true;
}
