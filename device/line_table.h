/* From an address in a code object to a source line, through DWARF. */
#pragma once

#include "support/arena.h"
#include "support/bytes.h"

struct code_place {
    const char *file; /* NULL where nothing is known */
    uint32_t line, column;
    const char *source_file; /* where the PTX came from, or NULL */
    uint32_t source_line;
};

struct code_place line_table_find(struct arena *arena, struct bytes code_object, uint64_t address);

/* Whether two code objects hold the same machine code at the same address. */
bool line_table_describes(struct arena *arena, struct bytes with_lines, struct bytes code_object);
