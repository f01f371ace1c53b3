/* The sequences of AMDGPUUsage, "Memory Model". Machine code does not say which ordering was meant,
 * so these rules ask that a sequence which has begun is complete. */
#include "codegen-amdgpu/check/rules.h"

static unsigned publishes(struct pair p)
{
    return (second_is(p, STORES) && second_is(p, GLOBAL)) || second_is(p, BARRIER);
}

static unsigned until_stored(struct pair p)
{
    return p.second->awaited & AWAITS_STORES ? FAR : 0;
}

static bool passes_caches(const struct instruction *inst)
{
    return inst->traits & ATOMIC || strstr(inst->text, " glc") || strstr(inst->text, " sc");
}

static unsigned invalidates_early(struct pair p)
{
    bool observes = !(p.first->traits & STORES) || p.first->traits & ATOMIC;
    return second_is(p, INVALIDATES) && observes && passes_caches(p.first);
}

/* After another access, the invalidation may be that one's. */
static unsigned until_observed(struct pair p)
{
    unsigned counter = p.first->writes.count ? AWAITS_LOADS : AWAITS_STORES;
    return p.second->awaited & counter || second_is(p, GLOBAL | LDS);
}

static unsigned loads_from_inner_cache(struct pair p)
{
    bool is_outer = is_named(p.first, "buffer_gl1_inv") || is_named(p.first, "buffer_invl2");
    return is_outer && second_is(p, GLOBAL) && !second_is(p, STORES);
}

static unsigned until_invalidated(struct pair p)
{
    return is_named(p.second, "buffer_gl0_inv") || is_named(p.second, "buffer_wbinvl1") ||
           !(is_named(p.first, "buffer_gl1_inv") || is_named(p.first, "buffer_invl2"));
}

/* On gfx9, a block's waves share one cache, which keeps their global accesses in order. */
static unsigned counter_before_barrier(struct pair p)
{
    return p.first->traits & LDS                         ? AWAITS_LDS
           : p.first->traits & GLOBAL && p.family & RDNA ? AWAITS_STORES
                                                         : 0;
}

static unsigned meets(struct pair p)
{
    return second_is(p, BARRIER) && counter_before_barrier(p) && !p.first->writes.count;
}

/* A later store with the same counter answers for both. */
static unsigned until_visible(struct pair p)
{
    unsigned counter = counter_before_barrier(p);
    bool is_alike = second_is(p, STORES) && !p.second->writes.count &&
                    counter_before_barrier((struct pair){p.second, .family = p.family}) == counter;
    return !counter || p.second->awaited & counter || is_alike;
}

/* clang-format off */
const struct rule ordering_rules[] = {
    {"release",      GFX9 | RDNA, WRITES_BACK, 1, publishes,              until_stored},
    {"acquire",      GFX9 | RDNA, GLOBAL,      1, invalidates_early,      until_observed},
    {"inner cache",  GFX9 | RDNA, INVALIDATES, 1, loads_from_inner_cache, until_invalidated},
    {"barrier",      GFX9 | RDNA, STORES,      1, meets,                  until_visible},
    {0},
};
