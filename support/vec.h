/* Growable arrays in an arena. A zeroed one is empty. Growing moves the items. */
#pragma once

#include "support/arena.h"

#define VEC(type)                 \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

/* A larger copy of `items`; updates `capacity`. */
void *vec_grow(struct arena *arena, const void *items, uint32_t *capacity, size_t item_size);

/* The item is the last argument, and may be a compound literal with commas. */
#define VEC_PUSH(arena, vec, ...)                                                           \
    do {                                                                                    \
        __typeof__(*(vec)->items) pushed_ = (__VA_ARGS__);                                  \
        if ((vec)->count == (vec)->capacity)                                                \
            (vec)->items = vec_grow(arena, (vec)->items, &(vec)->capacity, sizeof pushed_); \
        (vec)->items[(vec)->count++] = pushed_;                                             \
    } while (0)

#define VEC_POP(vec) ((vec)->items[--(vec)->count])
#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])

/* Declares `item` as a pointer to each item in turn. The body must not push. */
#define VEC_EACH(item, vec)                              \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         item && item < (vec)->items + (vec)->count; item++)
