/* A pool of forked processes that answer requests. They inherit the parent's memory, so a request
 * may name things by pointer. One that crashes takes only its own request with it. */
#pragma once

#include "support/bytes.h"
#include "support/text.h"

struct worker_pool;

/* Runs in a worker, under arena_guard(). The reply's arena is freed after each request. */
typedef void worker_function(void *context, struct bytes request, struct text *reply);

enum worker_outcome {
    WORKER_REPLIED,
    WORKER_CRASHED,
    WORKER_LACKED_RESOURCES, /* it could not start, ran out of memory or was killed from outside */
};

struct worker_reply {
    void *tag;
    enum worker_outcome outcome;
    struct bytes data;   /* the reply */
    const char *failure; /* or else what happened, as a phrase */
    const char *printed; /* what the worker wrote to stdout and stderr; may be empty */
};

/* Workers start when there is work for them. Replies are kept in `arena`. */
struct worker_pool *workers_new(struct arena *arena, size_t most, worker_function *serve,
                                void *context);

/* Requests start in this order. The bytes must last until the reply comes. */
void workers_submit(struct worker_pool *pool, void *tag, struct bytes request);

/* Waits for any reply. Returns false when no request is left. */
bool workers_wait(struct worker_pool *pool, struct worker_reply *reply);

/* Ends the workers, and waits for them. Call it on the thread that called workers_wait(). */
void workers_close(struct worker_pool *pool);
