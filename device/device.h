/* One interface to the three ways of running a kernel: an AMD GPU, the emulator, the interpreter.
 *
 * Every call returns when its work is done. Any thread may call any function; launches on one
 * device take turns, while memory calls and loads go on beside a running kernel. A call that
 * fails says why in its report. Call from under arena_guard(). */
#pragma once

#include "device/report.h"
#include "driver/ptx2gfx.h"

#include <pthread.h>

enum device_kind { DEVICE_AUTO, DEVICE_GPU, DEVICE_EMULATOR, DEVICE_INTERPRETER };

enum device_status {
    DEVICE_OK,
    DEVICE_ABSENT,     /* no such GPU */
    DEVICE_BAD_OPTION, /* an unknown target or checker, or an option for another kind of device */
    DEVICE_OUT_OF_MEMORY,
    DEVICE_BAD_PROGRAM, /* invalid, untranslatable or for another target */
    DEVICE_BAD_LAUNCH,  /* beyond the limits of the device or the kernel; nothing ran */
    DEVICE_FAILED,      /* the runtime refused a call */
    DEVICE_FINDINGS,    /* the kernel ran to its end, and a checker found something */
    /* The kernel was stopped. The device need not be able to launch again. */
    DEVICE_MEMORY_FAULT,
    DEVICE_TRAP,
    DEVICE_LIMIT_REACHED,
    DEVICE_FAULT, /* any other reason */
};

static inline bool device_status_is_fault(enum device_status status)
{
    return status >= DEVICE_MEMORY_FAULT;
}

struct observer;

struct device_options {
    enum device_kind kind;     /* DEVICE_AUTO takes a GPU, else the emulator, and adds a note */
    const char *arch;          /* NULL: the first GPU, or DEVICE_DEFAULT_ARCH on the emulator */
    const char *emulated_arch; /* if not NULL, stands in for DEVICE_DEFAULT_ARCH */
    const char *checks;        /* interpreter only: "all" or a list with commas; NULL for none */
    const struct observer *observer; /* tracing and debugging; may be NULL */
};

#define DEVICE_DEFAULT_ARCH "gfx1100"

struct device_limits {
    const char *name; /* for people */
    const char *arch; /* NULL on the interpreter */
    uint32_t wavefront_size;
    uint32_t compute_units;
    uint32_t max_threads_per_unit;
    uint32_t clock_mhz;
    uint32_t max_block_size;
    uint32_t max_shared_size; /* static and dynamic, per block */
    uint64_t memory_size;
};

/* A back end's own device, program and kernel structures start with these three. */
struct device {
    const struct device_backend *backend;
    enum device_kind kind; /* never DEVICE_AUTO */
    struct device_limits limits;
    pthread_mutex_t launch_lock; /* set up by device_open */
};

struct device_parameter {
    const char *name, *type; /* either may be empty */
    uint32_t size, offset;
};

struct device_kernel {
    struct device_program *program;
    const char *name;
    uint32_t parameter_count;
    const struct device_parameter *parameters;
    uint32_t shared_size, private_size; /* static, in bytes */
    uint32_t max_block_size;
    uint32_t required_block[3]; /* zeros where any shape will do */
    uint32_t register_count;
    uint32_t max_resident_threads; /* on a compute unit, as its registers allow */
};

struct device_program {
    struct device *device;
    uint32_t kernel_count;
    struct device_kernel **kernels; /* those that can be launched */
    uint32_t ptx_target;            /* 80 for sm_80; 0 where it is not known */
};

/* PTX, or containers that hold PTX; several are linked. Except on the interpreter, a single input
 * may also be a code object or an offload bundle. */
struct device_source {
    const struct ptx2gfx_input *inputs; /* they must outlive the program */
    uint32_t input_count;
    /* The device sets `arch` and `emit`. What they point to must outlive the program. With
     * PTX2GFX_KEEP_GOING the load succeeds without the kernels that are refused, and reports them.
     */
    struct ptx2gfx_options options;
};

enum device_memory {
    DEVICE_MEMORY_DEVICE, /* the host reaches it only through device_copy */
    DEVICE_MEMORY_HOST,   /* the host and kernels both reach it, at one address */
};

struct device_stats {
    bool has_counts;              /* false on a GPU */
    uint64_t instructions, waits; /* machine instructions, or the interpreter's own */
    double seconds;
};

/* Receives what one printf call wrote, as support/printf_buffer.h decodes it. */
typedef void (*device_print_function)(void *context, bool is_error, const char *text, size_t size);

struct device_launch {
    uint32_t grid[3], block[3];
    uint32_t shared_size;       /* dynamic */
    uint32_t stack_size;        /* per thread, for recursion and alloca; 0 for the default */
    uint64_t instruction_limit; /* 0 for none; a GPU ignores it */
    void *const *arguments;     /* a pointer to each parameter's value */
    device_print_function print;
    void *print_context;
};

enum device_status device_open(const struct device_options *options, struct device **device,
                               struct device_report *report);
void device_close(struct device *device); /* accepts NULL; free programs and memory first */

/* "auto", "gpu", "emulator" and "interpreter". */
const char *device_kind_name(enum device_kind kind);
bool device_kind_parse(const char *name, enum device_kind *kind);

/* Aligned to 256 bytes and not initialised. A size of 0 gives an address of its own. */
enum device_status device_allocate(struct device *device, enum device_memory kind, size_t size,
                                   void **memory, struct device_report *report);
void device_free(struct device *device, void *memory);

/* Lets kernels reach host memory, at `*mapped`. Ranges may share pages, but not bytes. */
enum device_status device_register(struct device *device, void *memory, size_t size, void **mapped,
                                   struct device_report *report);
void device_unregister(struct device *device, void *memory);

/* Either side may be device memory, a variable or any host memory. */
enum device_status device_copy(struct device *device, void *to, const void *from, size_t size,
                               struct device_report *report);

enum device_status device_load(struct device *device, const struct device_source *source,
                               struct device_program **program, struct device_report *report);
void device_unload(struct device_program *program); /* accepts NULL */

/* NULL if there is none. */
struct device_kernel *device_find_kernel(const struct device_program *program, const char *name);

/* A .global or .const variable. */
bool device_find_variable(const struct device_program *program, const char *name, void **address,
                          size_t *size);

/* The check that device_launch starts with, for callers that launch later. */
enum device_status device_check_launch(const struct device_kernel *kernel,
                                       const struct device_launch *launch,
                                       struct device_report *report);

/* `stats` may be NULL. What the kernel printed is delivered even if it faults. */
enum device_status device_launch(const struct device_kernel *kernel,
                                 const struct device_launch *launch, struct device_stats *stats,
                                 struct device_report *report);
