/* Copies a function's blocks into another function, or into itself. */
#pragma once

#include "ir/edit.h"

/* Tables are indexed by the ids of the originals. */
struct ir_copy {
    struct ir_function *fn; /* that receives the blocks */
    struct ir_value **values;
    struct ir_block **blocks;
    struct map locals; /* variables to use in place of the source's; others stay */
};

struct ir_copy ir_copy_start(struct arena *arena, struct ir_function *into,
                             const struct ir_function *source);

/* The caller has set the values of the source's parameters. Nothing leads to the copy yet. */
void ir_copy_body(struct ir_copy *c, const struct ir_function *source, struct ir_block *after);
