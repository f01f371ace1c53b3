#include "support/nearest.h"

#include <string.h>

enum { LONGEST_WORD = 63 };

/* Insertions, deletions, changes and swaps of neighbours each count as one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    if (a_length > LONGEST_WORD || b_length > LONGEST_WORD)
        return SIZE_MAX;
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t least = i + j;
            if (i && j) {
                least = min_u64(cost[i - 1][j], cost[i][j - 1]) + 1;
                least = min_u64(least, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = min_u64(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a_length][b_length];
}

struct nearest nearest_start(const char *word)
{
    return (struct nearest){word, NULL, (strlen(word) + 2) / 2 + (strlen(word) < 2)};
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->word, candidate);
    if (distance < nearest->distance)
        *nearest = (struct nearest){nearest->word, candidate, distance};
}

const char *nearest_hint(struct arena *arena, const struct nearest *nearest, const char *prefix)
{
    return nearest->best ? arena_printf(arena, "; did you mean '%s%s'?", prefix, nearest->best)
                         : "";
}
