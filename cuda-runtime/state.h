/* The process's one device, its errors, and the objects that programs hold handles to. */
#pragma once

#include "cuda-runtime/api.h"
#include "device/device.h"
#include "support/ranges.h"

struct thread_state {
    cuda_error last_error;
    bool has_own_default_stream; /* during a call whose name ends in _ptsz or _ptds */
    bool has_used_runtime;
};
extern _Thread_local struct thread_state this_thread;

/* Every function of the runtime returns through this, for cudaGetLastError. */
cuda_error noted(cuda_error error);

/* Opens the device on first use. Gives the sticky error, once a kernel has faulted. */
cuda_error runtime_start(void);
cuda_error runtime_open(void); /* the same, but for the sticky error */
struct device *runtime_device(void);

/* The first error stays until runtime_reopen, which needs all memory and programs freed. */
void runtime_poison(cuda_error error);
cuda_error runtime_sticky_error(void);
void runtime_reopen(void);

/* Runs the call under arena_guard(), and prints what it reports on stderr. */
typedef enum device_status device_call(void *context, struct device_report *report);
enum device_status runtime_call(device_call *call, void *context);

/* Says once on stderr that the function is missing. */
cuda_error report_unsupported(const char *name, _Atomic bool *was_reported);
#define UNSUPPORTED(name)                        \
    ({                                           \
        static _Atomic bool was_reported;        \
        report_unsupported(name, &was_reported); \
    })

enum handle_kind {
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_VARIABLE,
    HANDLE_CONTEXT
};

/* `key` is what the program passes: the object itself, or a host function or variable. */
cuda_error handle_add(enum handle_kind kind, const void *key, void *object);
void *handle_find(enum handle_kind kind, const void *key); /* NULL if there is none */
void handle_remove(const void *key);
