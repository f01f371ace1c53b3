#include "cuda-runtime/state.h"

#include "cuda-runtime/settings.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

_Thread_local struct thread_state this_thread;

static struct device *device;
static _Atomic cuda_error sticky_error;
static struct shared_ranges handles = {PTHREAD_MUTEX_INITIALIZER};

cuda_error noted(cuda_error error)
{
    if (error && error != CUDA_NOT_READY)
        this_thread.last_error = error;
    return error;
}

struct guarded_call {
    device_call *call;
    void *context;
    enum device_status status;
};

static void make_call(void *context)
{
    struct guarded_call *guarded = context;
    struct device_report report = {arena_new()};
    guarded->status = guarded->call(guarded->context, &report);
    /* Programs probe for how much they can allocate. */
    if (guarded->status != DEVICE_OUT_OF_MEMORY)
        fputs(device_report_render(&report, false), stderr);
    arena_free(report.arena);
}

enum device_status runtime_call(device_call *call, void *context)
{
    struct guarded_call guarded = {call, context};
    return arena_guard(make_call, &guarded) ? guarded.status : DEVICE_OUT_OF_MEMORY;
}

static enum device_status open_as_set(void *context, struct device_report *report)
{
    (void)context;
    const char *kind = getenv(SETTING_DEVICE);
    struct device_options options = {.arch = getenv(SETTING_ARCH),
                                     .checks = getenv(SETTING_CHECKS)};
    if (kind && !device_kind_parse(kind, &options.kind)) {
        device_report_error(
            report, SETTING_DEVICE " takes auto, gpu, emulator or interpreter, not '%s'", kind);
        return DEVICE_BAD_OPTION;
    }
    return device_open(&options, &device, report);
}

static void open_device(void)
{
    runtime_call(open_as_set, NULL);
}

cuda_error runtime_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_device);
    return device ? CUDA_SUCCESS : CUDA_NO_DEVICE;
}

cuda_error runtime_start(void)
{
    CUDA_TRY(runtime_open());
    this_thread.has_used_runtime = true;
    return sticky_error;
}

struct device *runtime_device(void)
{
    return device;
}

void runtime_poison(cuda_error error)
{
    atomic_compare_exchange_strong(&sticky_error, &(cuda_error){CUDA_SUCCESS}, error);
}

cuda_error runtime_sticky_error(void)
{
    return sticky_error;
}

void runtime_reopen(void)
{
    if (!atomic_exchange(&sticky_error, CUDA_SUCCESS))
        return;
    device_close(device);
    open_device();
}

cuda_error report_unsupported(const char *name, _Atomic bool *was_reported)
{
    if (!atomic_exchange(was_reported, true))
        fprintf(stderr, "ptx2gfx: warning: %s is not supported\n", name);
    return CUDA_NOT_SUPPORTED;
}

cuda_error handle_add(enum handle_kind kind, const void *key, void *object)
{
    handle_remove(key); /* a template's host function is registered by each file that uses it */
    return object && shared_ranges_add(&handles, (struct range){(uintptr_t)key, 1, object, kind})
               ? CUDA_SUCCESS
               : CUDA_OUT_OF_MEMORY;
}

void *handle_find(enum handle_kind kind, const void *key)
{
    struct range found;
    return shared_ranges_find(&handles, (uintptr_t)key, &found) && found.start == (uintptr_t)key &&
                   found.kind == kind
               ? found.owner
               : NULL;
}

void handle_remove(const void *key)
{
    shared_ranges_remove(&handles, (uintptr_t)key, NULL);
}
