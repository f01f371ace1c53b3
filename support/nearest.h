/* Finds what a misspelt word was meant to be. */
#pragma once

#include "support/arena.h"

struct nearest {
    const char *word;
    const char *best; /* NULL while nothing is close enough */
    size_t distance;
};

struct nearest nearest_start(const char *word);
void nearest_offer(struct nearest *nearest, const char *candidate);

/* "; did you mean 'PREFIX+BEST'?", or nothing. */
const char *nearest_hint(struct arena *arena, const struct nearest *nearest, const char *prefix);
