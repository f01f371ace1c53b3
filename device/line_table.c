#include "device/line_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>

static Elf *open_copy(struct arena *arena, struct bytes file)
{
    elf_version(EV_CURRENT);
    return elf_memory(arena_copy(arena, file.data, file.size), file.size);
}

static uint32_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return (uint32_t)number;
}

static const char *keep_name(struct arena *arena, const char *name)
{
    return name ? arena_strdup(arena, name + (strncmp(name, "./", 2) ? 0 : 2)) : NULL;
}

/* ptx2gfx records a CUDA line as if it had been inlined at the PTX line. */
static struct code_place find_in_unit(struct arena *arena, Dwarf_Die *unit, Dwarf_Line *line,
                                      uint64_t address)
{
    int number = 0, column = 0;
    dwarf_lineno(line, &number);
    dwarf_linecol(line, &column);
    struct code_place place = {keep_name(arena, dwarf_linesrc(line, NULL, NULL)), number, column};

    Dwarf_Die *scopes = NULL, call = {0};
    int count = dwarf_getscopes(unit, address, &scopes);
    for (int i = 0; i < count; i++)
        call = dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine ? scopes[i] : call;
    free(scopes);
    Dwarf_Files *files;
    if (!call.addr || dwarf_getsrcfiles(unit, &files, NULL))
        return number ? place : (struct code_place){0};
    return (struct code_place){
        keep_name(arena, dwarf_filesrc(files, number_of(&call, DW_AT_call_file), NULL, NULL)),
        number_of(&call, DW_AT_call_line), number_of(&call, DW_AT_call_column),
        number ? place.file : NULL, place.line};
}

struct code_place line_table_find(struct arena *arena, struct bytes code_object, uint64_t address)
{
    struct code_place place = {0};
    Elf *elf = open_copy(arena, code_object);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL;
         dwarf && !place.file && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL);) {
        Dwarf_Line *line =
            dwarf_haspc(&unit, address) > 0 ? dwarf_getsrc_die(&unit, address) : NULL;
        if (line)
            place = find_in_unit(arena, &unit, line, address);
    }
    dwarf_end(dwarf);
    elf_end(elf);
    return place;
}

static GElf_Shdr text_section(struct arena *arena, struct bytes file)
{
    Elf *elf = open_copy(arena, file);
    GElf_Shdr header = {0};
    for (Elf_Scn *section = NULL;
         !(header.sh_flags & SHF_EXECINSTR) && (section = elf_nextscn(elf, section));)
        gelf_getshdr(section, &header);
    elf_end(elf);
    return header;
}

bool line_table_describes(struct arena *arena, struct bytes with_lines, struct bytes code_object)
{
    GElf_Shdr a = text_section(arena, with_lines), b = text_section(arena, code_object);
    return a.sh_addr == b.sh_addr && a.sh_size == b.sh_size &&
           !memcmp(with_lines.data + a.sh_offset, code_object.data + b.sh_offset, a.sh_size);
}
