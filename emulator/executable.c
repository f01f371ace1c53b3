/* Loads a code object as ROCr does: segments, relocations, and the symbols of .symtab. */
#include "emulator/machine.h"

#include <gelf.h>
#include <llvm-c/Disassembler.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { R_AMDGPU_ABS64 = 3, R_AMDGPU_RELATIVE64 = 13, MACHINE_MASK = 0xff };
#define LARGEST_IMAGE (UINT64_C(1) << 40)

struct load {
    struct executable *executable;
    const char *file;
    size_t size;
    Elf *elf;
    hsa_status_t status;
};

static bool map_segments(struct load *load, const GElf_Ehdr *header)
{
    struct executable *x = load->executable;
    GElf_Phdr segment;
    for (int i = 0; i < header->e_phnum; i++) {
        if (!gelf_getphdr(load->elf, i, &segment) || segment.p_vaddr > LARGEST_IMAGE ||
            segment.p_memsz > LARGEST_IMAGE)
            return false;
        if (segment.p_type == PT_LOAD)
            x->image_size =
                max_u64(x->image_size, align_up(segment.p_vaddr + segment.p_memsz + 1, 4096));
    }
    void *image = mmap(NULL, x->image_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (image == MAP_FAILED)
        return false;
    x->image = image;
    for (int i = 0; i < header->e_phnum; i++) {
        if (gelf_getphdr(load->elf, i, &segment)->p_type != PT_LOAD)
            continue;
        if (segment.p_offset > load->size ||
            segment.p_filesz > min_u64(load->size - segment.p_offset, segment.p_memsz))
            return false;
        memcpy(x->image + segment.p_vaddr, load->file + segment.p_offset, segment.p_filesz);
        if (segment.p_flags & PF_X) {
            x->code_start = (uintptr_t)x->image + segment.p_vaddr;
            x->code_end = x->code_start + segment.p_filesz;
        }
    }
    return true;
}

static bool read_symbols(struct load *load, Elf_Data *table, size_t names)
{
    struct executable *x = load->executable;
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(table, i, &entry); i++) {
        const char *name = elf_strptr(load->elf, names, entry.st_name);
        if (!name || GELF_ST_BIND(entry.st_info) == STB_LOCAL ||
            GELF_ST_TYPE(entry.st_info) != STT_OBJECT)
            continue;
        if (entry.st_value > x->image_size || entry.st_size > x->image_size - entry.st_value)
            return false;
        size_t length = strlen(name);
        struct symbol symbol = {arena_strdup(x->arena, name), (uintptr_t)x->image + entry.st_value,
                                entry.st_size, length > 3 && !strcmp(name + length - 3, ".kd")};
        map_put_string(x->arena, &x->symbols, name, arena_copy(x->arena, &symbol, sizeof symbol));
    }
    return true;
}

static bool relocate(struct load *load, Elf_Data *table, Elf_Data *symbols)
{
    struct executable *x = load->executable;
    GElf_Rela entry;
    for (int i = 0; gelf_getrela(table, i, &entry); i++) {
        GElf_Sym target = {0};
        bool is_absolute = GELF_R_TYPE(entry.r_info) == R_AMDGPU_ABS64;
        if (is_absolute ? !gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &target)
                        : GELF_R_TYPE(entry.r_info) != R_AMDGPU_RELATIVE64)
            return false;
        if (is_absolute && target.st_shndx == SHN_UNDEF)
            load->status = HSA_STATUS_ERROR_VARIABLE_UNDEFINED;
        if (entry.r_offset > x->image_size - 8 || (is_absolute && target.st_shndx == SHN_UNDEF))
            return false;
        uint64_t address = (uintptr_t)x->image + target.st_value + (uint64_t)entry.r_addend;
        memcpy(x->image + entry.r_offset, &address, sizeof address);
    }
    return true;
}

static void load_elf(void *context)
{
    struct load *load = context;
    struct executable *x = load->executable;
    GElf_Ehdr header;
    x->arena = arena_new();
    load->status = HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    if (!gelf_getehdr(load->elf, &header) || header.e_machine != EM_AMDGPU ||
        !map_segments(load, &header))
        return;
    if ((header.e_flags & MACHINE_MASK) != x->chip->machine) {
        load->status = HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
        return;
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(load->elf, section));) {
        GElf_Shdr place;
        if (!gelf_getshdr(section, &place) ||
            (place.sh_type == SHT_SYMTAB &&
             !read_symbols(load, elf_getdata(section, NULL), place.sh_link)) ||
            (place.sh_type == SHT_RELA &&
             !relocate(load, elf_getdata(section, NULL),
                       elf_getdata(elf_getscn(load->elf, place.sh_link), NULL))))
            return;
    }
    x->decoded =
        arena_alloc_array(x->arena, (x->code_end - x->code_start) / 4 + 1, sizeof *x->decoded);
    if (!shared_ranges_add(&emulator_memory, (struct range){(uintptr_t)x->image, x->image_size, x}))
        arena_out_of_memory();
    load->status = HSA_STATUS_SUCCESS;
}

hsa_status_t executable_load(struct executable *executable, const void *file, size_t size)
{
    if (executable->image)
        return HSA_STATUS_ERROR_FROZEN_EXECUTABLE;
    pthread_mutex_init(&executable->decode_lock, NULL);
    struct load load = {executable, file, size, elf_memory((char *)file, size)};
    if (!arena_guard(load_elf, &load)) {
        executable->arena = NULL;
        load.status = HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    elf_end(load.elf);
    return load.status;
}

void executable_unload(struct executable *executable)
{
    if (executable->image) {
        shared_ranges_remove(&emulator_memory, (uintptr_t)executable->image, NULL);
        munmap(executable->image, executable->image_size);
    }
    if (executable->disassembler)
        LLVMDisasmDispose(executable->disassembler);
    arena_free(executable->arena);
}
