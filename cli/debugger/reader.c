#include "cli/debugger/reader.h"

#include <editline/readline.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PROMPT "(ptx2gfx) "

static char *read_from_terminal(struct arena *arena)
{
    char *line = readline(PROMPT);
    if (!line)
        return NULL;
    if (*line)
        add_history(line);
    free(line);
    const HIST_ENTRY *latest = history_get(history_length);
    return arena_strdup(arena, latest ? latest->line : "");
}

static char *read_from_pipe(struct arena *arena)
{
    char *line = NULL,
         *copy = getline(&line, &(size_t){0}, stdin) < 0 ? NULL : arena_strdup(arena, line);
    free(line);
    return copy;
}

char *command_reader_next(struct arena *arena, struct command_reader *reader)
{
    fflush(stdout);
    bool is_scripted = reader->script && *reader->script;
    if (!is_scripted && reader->reads_input && isatty(STDIN_FILENO))
        return read_from_terminal(arena);
    char *line = is_scripted           ? strsep(&reader->script, "\n")
                 : reader->reads_input ? read_from_pipe(arena)
                                       : NULL;
    if (line) {
        line[strcspn(line, "\r\n")] = '\0';
        printf(PROMPT "%s\n", line);
    }
    return line;
}
