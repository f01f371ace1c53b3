/* Each rule forbids two instructions to follow each other too closely, on any path. */
#pragma once

#include "codegen-amdgpu/check/instruction.h"

/* These are the checker's own, so that a mistake in the table of targets does not hide here. */
enum family {
    GCN5 = 1 << 0, /* gfx900 to gfx908 */
    CDNA2 = 1 << 1,
    CDNA3 = 1 << 2, /* and CDNA4 */
    RDNA1 = 1 << 3,
    RDNA2 = 1 << 4,
    RDNA3 = 1 << 5,
    RDNA3_5 = 1 << 6,
    RDNA4 = 1 << 7,
    GFX9 = GCN5 | CDNA2 | CDNA3,
    RDNA = RDNA1 | RDNA2 | RDNA3 | RDNA3_5 | RDNA4,
};

struct pair {
    const struct instruction *first, *second;
    enum family family;
};

typedef unsigned measure(struct pair pair);

struct rule {
    const char *name;
    unsigned families;
    unsigned first;    /* the first instruction has one of these traits */
    unsigned reach;    /* the most that `needs` gives */
    measure *needs;    /* the distance that must lie between the two */
    measure *distance; /* what the second adds to it */
};

/* A distance that satisfies every rule. */
enum { FAR = 100 };

/* Each ends with a rule that has no name. */
extern const struct rule hazard_rules[], matrix_rules[], ordering_rules[];

measure wait_states, vector_instructions;

static inline bool second_is(struct pair p, unsigned traits)
{
    return p.second->traits & traits;
}

static inline bool includes(const struct register_list *list, struct registers registers)
{
    for (unsigned i = 0; i < list->count; i++) {
        if (overlap(list->items[i], registers))
            return true;
    }
    return false;
}

enum register_file { SCALARS, VECTORS };

static inline bool share(const struct register_list *a, const struct register_list *b,
                         enum register_file file)
{
    for (unsigned i = 0; i < a->count; i++) {
        if ((a->items[i].first >= FIRST_VGPR) == (file == VECTORS) && includes(b, a->items[i]))
            return true;
    }
    return false;
}

static inline bool reads_result(struct pair p, enum register_file file)
{
    return share(&p.first->writes, &p.second->reads, file);
}

static inline bool writes_exec(const struct instruction *inst)
{
    return includes(&inst->writes, (struct registers){EXEC, 2});
}
