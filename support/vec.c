#include "support/vec.h"

#include <string.h>

void *vec_grow(struct arena *arena, const void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t old_capacity = *capacity;
    if (old_capacity > UINT32_MAX / 2)
        arena_out_of_memory();
    uint32_t new_capacity = old_capacity ? 2 * old_capacity : 4;
    void *larger = arena_alloc_array(arena, new_capacity, item_size);
    if (old_capacity)
        memcpy(larger, items, old_capacity * item_size);
    *capacity = new_capacity;
    return larger;
}
