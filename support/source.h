/* Input texts and places in them. */
#pragma once

#include "support/vec.h"

/* A byte of one of the files in a `struct sources`: the file's `start` plus an offset. */
typedef uint32_t source_loc;
#define NO_LOC ((source_loc)0)

struct source_file {
    const char *name;
    const char *text; /* followed by a NUL */
    uint32_t size;
    source_loc start;
    VEC(uint32_t) line_offsets;
};

/* Start with `struct sources sources = {arena};`. */
struct sources {
    struct arena *arena;
    VEC(struct source_file *) files;
};

struct source_position {
    const struct source_file *file; /* NULL for NO_LOC */
    uint32_t line, column;          /* from 1; the column counts bytes */
};

/* Keeps `text`, which must be followed by a NUL. Returns NULL when the texts pass 4 GiB in all. */
const struct source_file *sources_add(struct sources *sources, const char *name, const char *text,
                                      size_t size);

struct source_position sources_locate(const struct sources *sources, source_loc loc);

/* The text of a line, without its ending. */
const char *source_line(const struct source_file *file, uint32_t line, size_t *length);
