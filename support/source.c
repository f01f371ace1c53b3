#include "support/source.h"

#include <string.h>

const struct source_file *sources_add(struct sources *sources, const char *name, const char *text,
                                      size_t size)
{
    uint64_t start = 1;
    if (sources->files.count)
        start += (uint64_t)VEC_LAST(&sources->files)->start + VEC_LAST(&sources->files)->size;
    if (start + size >= UINT32_MAX)
        return NULL;

    struct source_file *file = ARENA_NEW(sources->arena, struct source_file);
    file->name = arena_strdup(sources->arena, name);
    file->text = text;
    file->size = (uint32_t)size;
    file->start = (source_loc)start;
    VEC_PUSH(sources->arena, &file->line_offsets, 0);
    for (const char *at = text; (at = memchr(at, '\n', size - (size_t)(at - text)));)
        VEC_PUSH(sources->arena, &file->line_offsets, (uint32_t)(++at - text));
    VEC_PUSH(sources->arena, &sources->files, file);
    return file;
}

struct source_position sources_locate(const struct sources *sources, source_loc loc)
{
    const struct source_file *file = NULL;
    for (uint32_t i = 0; i < sources->files.count && sources->files.items[i]->start <= loc; i++)
        file = sources->files.items[i];
    if (!file)
        return (struct source_position){0};

    uint32_t offset = (uint32_t)min_u64(loc - file->start, file->size);
    uint32_t low = 0, high = file->line_offsets.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (file->line_offsets.items[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return (struct source_position){file, low + 1, offset - file->line_offsets.items[low] + 1};
}

const char *source_line(const struct source_file *file, uint32_t line, size_t *length)
{
    uint32_t begin = file->line_offsets.items[line - 1];
    uint32_t end = line < file->line_offsets.count ? file->line_offsets.items[line] : file->size;
    while (end > begin && strchr("\r\n", file->text[end - 1]))
        end--;
    *length = end - begin;
    return file->text + begin;
}
