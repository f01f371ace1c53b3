#include "interpreter/knowledge.h"

#include "support/arena.h"

#include <stdlib.h>

/* In the order of keys, a block's fact precedes its warps', and a warp's its threads'. */
struct fact {
    uint64_t key;
    uint32_t time;
};

struct knowledge {
    uint32_t references, count;
    struct fact facts[];
};

static uint64_t key_of(enum subject subject, uint32_t thread)
{
    unsigned ignored = subject == SUBJECT_BLOCK ? THREAD_BITS : subject == SUBJECT_WARP ? 5 : 0;
    return (uint64_t)(thread >> ignored << ignored) << 2 | subject;
}

static struct knowledge *allocate(size_t count)
{
    struct knowledge *knowledge = malloc(sizeof *knowledge + count * sizeof(struct fact));
    if (!knowledge)
        arena_out_of_memory();
    *knowledge = (struct knowledge){1};
    return knowledge;
}

struct knowledge *knowledge_keep(struct knowledge *knowledge)
{
    if (knowledge)
        knowledge->references++;
    return knowledge;
}

void knowledge_release(struct knowledge *knowledge)
{
    if (knowledge && !--knowledge->references)
        free(knowledge);
}

static bool implies(struct fact wide, enum subject subject, struct fact fact)
{
    return wide.key == key_of(subject, (uint32_t)(fact.key >> 2)) && wide.time >= fact.time;
}

static struct knowledge *unite(const struct knowledge *a, const struct knowledge *b)
{
    struct knowledge *all = allocate((size_t)a->count + b->count);
    struct fact latest[SUBJECT_COPIES + 1] = {{UINT64_MAX}, {UINT64_MAX}};
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool takes_a = j == b->count || (i < a->count && a->facts[i].key <= b->facts[j].key);
        struct fact fact = takes_a ? a->facts[i++] : b->facts[j++];
        if (takes_a && j < b->count && b->facts[j].key == fact.key)
            fact.time = (uint32_t)max_u64(fact.time, b->facts[j++].time);
        enum subject subject = fact.key % 4;
        if (subject == SUBJECT_COPIES || !(implies(latest[SUBJECT_BLOCK], SUBJECT_BLOCK, fact) ||
                                           implies(latest[SUBJECT_WARP], SUBJECT_WARP, fact)))
            latest[subject] = all->facts[all->count++] = fact;
    }
    return all;
}

void knowledge_merge(struct knowledge **into, struct knowledge *more)
{
    struct knowledge *old = *into;
    if (!more || more == old)
        return;
    *into = old ? unite(old, more) : knowledge_keep(more);
    knowledge_release(old);
}

void knowledge_add(struct knowledge **into, enum subject subject, uint32_t thread, uint32_t time)
{
    struct knowledge *one = allocate(1), *old = *into;
    one->facts[one->count++] = (struct fact){key_of(subject, thread), time};
    *into = one;
    knowledge_merge(into, old);
    knowledge_release(old);
}

static bool has_fact(const struct knowledge *knowledge, uint64_t key, uint32_t time)
{
    uint32_t low = 0, high = knowledge->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (knowledge->facts[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < knowledge->count && knowledge->facts[low].key == key &&
           knowledge->facts[low].time >= time;
}

bool knowledge_covers(const struct knowledge *knowledge, uint32_t thread, bool is_copy,
                      uint32_t time)
{
    if (!knowledge || is_copy)
        return knowledge && has_fact(knowledge, key_of(SUBJECT_COPIES, thread), time);
    return has_fact(knowledge, key_of(SUBJECT_BLOCK, thread), time) ||
           has_fact(knowledge, key_of(SUBJECT_WARP, thread), time) ||
           has_fact(knowledge, key_of(SUBJECT_THREAD, thread), time);
}
