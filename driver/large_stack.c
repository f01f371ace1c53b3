#include "driver/large_stack.h"

#include "support/arena.h"

#include <errno.h>
#include <pthread.h>

/* Address space only: pages that are never touched cost nothing. */
enum { STACK_SIZE = 256 << 20 };

struct call {
    void (*body)(void *context);
    void *context;
    bool finished;
};

static void *run_call(void *context)
{
    struct call *call = context;
    call->finished = arena_guard(call->body, call->context);
    return NULL;
}

int run_on_large_stack(void (*body)(void *context), void *context)
{
    struct call call = {body, context};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&thread, &attributes, run_call, &call);
    pthread_attr_destroy(&attributes);
    if (error)
        return error;
    pthread_join(thread, NULL);
    return call.finished ? 0 : ENOMEM;
}
