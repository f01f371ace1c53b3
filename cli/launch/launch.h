/* One launch of a kernel, as the command line describes it. `run`, `diff` and `debug` share it. */
#pragma once

#include "cli/launch/buffer.h"
#include "cli/launch/texture.h"
#include "cli/translate/translation.h"
#include "device/device.h"

enum { LAUNCH_OPTION_ROWS = 17 };

/* As popt stores them. Include `table` in a command's options. */
struct launch_options {
    char *device, *arch, *kernel, *grid, *block, *cluster, *shared, *limit, *shuffle;
    int is_cooperative;
    const char **buffers, **textures, **arguments, **saves, **prints;
    struct translation_options translation;
    struct poptOption table[LAUNCH_OPTION_ROWS];
};

void launch_options_init(struct launch_options *given);
#define LAUNCH_OPTIONS(given)                                        \
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, (given)->table, 0, "Launch:"}, \
        TRANSLATION_OPTIONS(&(given)->translation)

/* A row for `exec` too. */
#define SHUFFLE_OPTION(variable)                                        \
    {"shuffle", 0, POPT_ARG_STRING,                                     \
     variable,  0, "vary the order of warps and blocks (not on a GPU)", \
     "SEED"}

#define LAUNCH_SYNOPSIS "{FILE... --grid X --block X | N.launch} [OPTION...]"

#define LAUNCH_DETAILS                                                                         \
    "A FIELD is TYPE:VALUE, ptr:BUFFER or tex:TEXTURE. Several fields make a struct.\n"        \
    "A TYPE is one of " ELEMENT_TYPE_NAMES ".\n"                                               \
    "A buffer's CONTENTS are @FILE (raw, or NumPy's .npy), TYPE@FILE or TYPE:LENGTH[:FILL].\n" \
    "A FILL is zero (default), count, random[:SEED], or VALUE[,VALUE...], which "              \
    "repeats.\n" TEXTURE_DETAILS

/* What --save or --print asks for. */
struct buffer_output {
    uint32_t buffer;
    const char *path;                /* NULL to print */
    const struct element_type *type; /* for printing */
};

struct launch {
    struct arena *arena;
    struct device_options device;
    struct device_source source;
    const char *kernel[2]; /* a list of one name, or of none */
    struct device_launch shape;
    VEC(struct buffer) buffers;
    VEC(struct texture) textures;
    const char *const *arguments; /* ended by NULL; may be NULL */
    VEC(struct buffer_output) outputs;
    /* Or NULL. The buffers are then those of its regions that are results. */
    const struct captured_launch *captured;
};

/* Ends the program after a usage error. Returns false after saying why a file cannot be read. */
bool launch_read(const struct invocation *invocation, const struct launch_options *given,
                 struct launch *launch);

/* The number of buffers if there is none of that name. */
uint32_t launch_buffer_index(const struct launch *launch, const char *name);

/* Likewise. */
uint32_t launch_texture_index(const struct launch *launch, const char *name);

/* The value of --device, which may be NULL. */
enum device_kind launch_parse_device(const struct invocation *invocation, const char *text);

/* X[,Y[,Z]]. Numbers that are left out are `absent`. */
void launch_parse_triple(const struct invocation *invocation, const char *option, const char *text,
                         uint32_t absent, uint32_t numbers[3]);

struct launch_outcome {
    enum device_status status;
    bool has_ended; /* the kernel ran to its end, and `buffers` holds what it left */
    struct device_stats stats;
    struct device_report report; /* the messages that have not been printed yet */
    struct buffer *buffers;
    void **addresses; /* of the buffers and then the textures, set before the kernel starts */
};

/* The launch's own buffers stay as they are, so it can be run again. */
void launch_run(const struct launch *launch, const struct device_options *options,
                struct launch_outcome *outcome);

/* Saves and prints buffers as asked, unless the kernel did not end. Gives the exit status. */
enum exit_status launch_finish(const struct launch *launch, const struct launch_outcome *outcome);

enum exit_status launch_exit_status(enum device_status status);
