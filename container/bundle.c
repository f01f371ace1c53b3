/* A bundle is the magic text, a count, and for each entry its offset, its size, the length of its
 * id and the id. All numbers have 64 bits. HIP takes the file to end with the last entry. */
#include "container/bundle.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"

/* The bundler wants one host entry. It is empty, and the same on every machine. */
#define HOST_ID "host-x86_64-unknown-linux-gnu-"
#define DEVICE_ID_PREFIX "hipv4-amdgcn-amd-amdhsa--"

/* As in hipcc's bundles, so that a mapped file's code objects each start on a page. */
enum { CODE_ALIGNMENT = 4096 };

bool bundle_recognises(struct bytes file)
{
    return bytes_start_with(file, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC));
}

static void append_number(struct text *out, uint64_t number)
{
    text_append(out, &number, sizeof number);
}

static void append_entry(struct text *out, uint64_t offset, uint64_t size, const char *id)
{
    append_number(out, offset);
    append_number(out, size);
    append_number(out, strlen(id));
    text_puts(out, id);
}

static void append_header(struct text *out, const struct bundle_entry *entries, size_t count,
                          uint64_t first_offset)
{
    text_puts(out, BUNDLE_MAGIC);
    append_number(out, count + 1);
    append_entry(out, first_offset, 0, HOST_ID);
    uint64_t offset = first_offset;
    for (size_t i = 0; i < count; i++) {
        append_entry(out, offset, entries[i].code.size,
                     arena_printf(out->arena, DEVICE_ID_PREFIX "%s", entries[i].arch));
        offset = align_up(offset + entries[i].code.size, CODE_ALIGNMENT);
    }
}

struct bytes bundle_write(struct arena *arena, const struct bundle_entry *entries, size_t count)
{
    struct text trial = {arena}, out = {arena};
    append_header(&trial, entries, count, 0);
    append_header(&out, entries, count, align_up(trial.size, CODE_ALIGNMENT));

    static const char padding[CODE_ALIGNMENT];
    for (size_t i = 0; i < count; i++) {
        text_append(&out, padding, align_up(out.size, CODE_ALIGNMENT) - out.size);
        text_append(&out, entries[i].code.data, entries[i].code.size);
    }
    return (struct bytes){out.data, out.size};
}
