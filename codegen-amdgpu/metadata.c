#include "codegen-amdgpu/metadata.h"

#include "support/map.h"

#include <elf.h>
#include <msgpack.h>

enum { NT_AMDGPU_METADATA = 32, NT_PTX2GFX_REMARKS = 1 };

/* The objects come from LLVM, so their structure needs no checking. */
static Elf64_Shdr *note_section(const struct text *object)
{
    Elf64_Shdr *section =
        (Elf64_Shdr *)(object->data + ((const Elf64_Ehdr *)object->data)->e_shoff);
    while (section->sh_type != SHT_NOTE)
        section++;
    return section;
}

static void pad(struct text *out)
{
    text_append(out, "\0\0\0", -out->size % 4);
}

static void append_note(struct text *out, const char *vendor, uint32_t type, struct bytes contents)
{
    Elf64_Nhdr header = {(uint32_t)strlen(vendor) + 1, (uint32_t)contents.size, type};
    text_append(out, &header, sizeof header);
    text_append(out, vendor, header.n_namesz);
    pad(out);
    text_append(out, contents.data, contents.size);
    pad(out);
}

static int append_packed(void *out, const char *data, size_t size)
{
    text_append(out, data, size);
    return 0;
}

static msgpack_object read_note(const struct text *object, msgpack_zone *zone)
{
    const Elf64_Nhdr *note = (const Elf64_Nhdr *)(object->data + note_section(object)->sh_offset);
    msgpack_object root;
    msgpack_unpack((const char *)(note + 1) + align_up(note->n_namesz, 4), note->n_descsz, NULL,
                   zone, &root);
    return root;
}

static struct text pack_merged(struct arena *arena, const struct text *objects, size_t count)
{
    static const char kernels_key[] = "amdhsa.kernels";
    msgpack_zone zone;
    if (!msgpack_zone_init(&zone, MSGPACK_ZONE_CHUNK_SIZE))
        arena_out_of_memory();
    struct map entries = {0};
    VEC(msgpack_object) kernels = {0};
    for (size_t i = 0; i < count; i++) {
        msgpack_object_map map = read_note(&objects[i], &zone).via.map;
        for (msgpack_object_kv *entry = map.ptr; entry < map.ptr + map.size; entry++) {
            struct map_entry *merged =
                map_insert(arena, &entries, entry->key.via.str.ptr, entry->key.via.str.size);
            merged->value = entry;
            for (uint32_t j = 0; !strcmp(merged->key, kernels_key) && j < entry->val.via.array.size;
                 j++)
                VEC_PUSH(arena, &kernels, entry->val.via.array.ptr[j]);
        }
    }
    ((msgpack_object_kv *)map_get_string(&entries, kernels_key))->val.via.array =
        (msgpack_object_array){kernels.count, kernels.items};

    struct text packed = {arena};
    msgpack_packer packer = {&packed, append_packed};
    msgpack_pack_map(&packer, entries.entries.count);
    MAP_EACH (entry, &entries) {
        msgpack_pack_object(&packer, ((msgpack_object_kv *)entry->value)->key);
        msgpack_pack_object(&packer, ((msgpack_object_kv *)entry->value)->val);
    }
    msgpack_zone_destroy(&zone);
    return packed;
}

void merge_metadata(struct text *objects, size_t count, struct bytes remarks)
{
    struct text packed = pack_merged(objects->arena, objects, count);
    for (size_t i = 1; i < count; i++)
        note_section(&objects[i])->sh_flags |= SHF_EXCLUDE;
    pad(objects);
    size_t start = objects->size;
    append_note(objects, "AMDGPU", NT_AMDGPU_METADATA, (struct bytes){packed.data, packed.size});
    append_note(objects, "ptx2gfx", NT_PTX2GFX_REMARKS, remarks);
    note_section(objects)->sh_offset = start;
    note_section(objects)->sh_size = objects->size - start;
}
