#include "support/map.h"

#include <xxhash.h>

static uint32_t *find_bucket(const struct map *map, const void *key, size_t key_size, uint32_t hash)
{
    uint32_t mask = map->bucket_count - 1;
    for (uint32_t i = hash & mask;; i = (i + 1) & mask) {
        if (!map->buckets[i])
            return &map->buckets[i];
        const struct map_entry *entry = &map->entries.items[map->buckets[i] - 1];
        if (entry->hash == hash && entry->key_size == key_size &&
            memcmp(entry->key, key, key_size) == 0)
            return &map->buckets[i];
    }
}

static void add_buckets(struct arena *arena, struct map *map)
{
    uint32_t count = map->bucket_count ? 4 * map->bucket_count : 16;
    map->buckets = ARENA_ARRAY(arena, uint32_t, count);
    map->bucket_count = count;
    for (uint32_t i = 0; i < map->entries.count; i++) {
        const struct map_entry *entry = &map->entries.items[i];
        *find_bucket(map, entry->key, entry->key_size, entry->hash) = i + 1;
    }
}

void *map_get(const struct map *map, const void *key, size_t key_size)
{
    if (!map->entries.count)
        return NULL;
    uint32_t found = *find_bucket(map, key, key_size, (uint32_t)XXH3_64bits(key, key_size));
    return found ? map->entries.items[found - 1].value : NULL;
}

struct map_entry *map_insert(struct arena *arena, struct map *map, const void *key, size_t key_size)
{
    if (2 * map->entries.count >= map->bucket_count)
        add_buckets(arena, map);
    uint32_t hash = (uint32_t)XXH3_64bits(key, key_size);
    uint32_t *bucket = find_bucket(map, key, key_size, hash);
    if (!*bucket) {
        const char *copy = arena_copy(arena, key, key_size);
        VEC_PUSH(arena, &map->entries, (struct map_entry){copy, (uint32_t)key_size, hash, NULL});
        *bucket = map->entries.count;
    }
    return &map->entries.items[*bucket - 1];
}
