/* Where the debugger's commands come from: a file, then a pipe or a terminal. */
#pragma once

#include "support/arena.h"
#include "support/bytes.h"

struct command_reader {
    char *script;     /* what is left of it; NULL once it is used up */
    bool reads_input; /* after the script */
};

/* NULL at the end. On a terminal an empty line repeats the one before. */
char *command_reader_next(struct arena *arena, struct command_reader *reader);
