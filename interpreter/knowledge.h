/* What is known to have happened before a point of a thread: a set of facts of the form "all that
 * these threads did up to this time". A set never changes, and is shared by counting references.
 * NULL is the empty one. */
#pragma once

#include "support/bits.h"

enum subject {
    SUBJECT_BLOCK,
    SUBJECT_WARP,
    SUBJECT_THREAD,
    SUBJECT_COPIES /* a thread's asynchronous ones */
};

enum { THREAD_BITS = 10 }; /* a thread's number is its block's, then its index */

struct knowledge;

struct knowledge *knowledge_keep(struct knowledge *knowledge);
void knowledge_release(struct knowledge *knowledge);

/* Each replaces `*into` by a set that holds more. */
void knowledge_merge(struct knowledge **into, struct knowledge *more);
void knowledge_add(struct knowledge **into, enum subject subject, uint32_t thread, uint32_t time);

/* Whether it covers what a thread, or one of its copies, did at that time. */
bool knowledge_covers(const struct knowledge *knowledge, uint32_t thread, bool is_copy,
                      uint32_t time);
