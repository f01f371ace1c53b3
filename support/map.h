/* A hash map in an arena, from byte strings to pointers. A zeroed one is empty.
 * Keys are copied. Iteration follows insertion, so results do not depend on addresses. */
#pragma once

#include "support/vec.h"

#include <string.h>

struct map_entry {
    const char *key; /* followed by a NUL */
    uint32_t key_size;
    uint32_t hash;
    void *value;
};

struct map {
    VEC(struct map_entry) entries;
    uint32_t *buckets; /* an entry's index plus one, or 0 */
    uint32_t bucket_count;
};

/* NULL where the key is absent. */
void *map_get(const struct map *map, const void *key, size_t key_size);

/* The key's entry, added with a NULL value where it is absent. Valid until the next addition. */
struct map_entry *map_insert(struct arena *arena, struct map *map, const void *key,
                             size_t key_size);

static inline void *map_get_string(const struct map *map, const char *key)
{
    return map_get(map, key, strlen(key));
}

static inline void map_put_string(struct arena *arena, struct map *map, const char *key,
                                  void *value)
{
    map_insert(arena, map, key, strlen(key))->value = value;
}

static inline void *map_get_pointer(const struct map *map, const void *key)
{
    return map_get(map, &key, sizeof key);
}

static inline void map_put_pointer(struct arena *arena, struct map *map, const void *key,
                                   void *value)
{
    map_insert(arena, map, &key, sizeof key)->value = value;
}

#define MAP_EACH(entry, map) VEC_EACH (entry, &(map)->entries)
