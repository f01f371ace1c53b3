/* One interface to the three ways of running a kernel: an AMD GPU, the emulator, the interpreter.
 *
 * Every call here returns when its work is done; device/queue/queue.h has those that do not wait.
 * Any thread may call any function, also beside running kernels. A call that takes a report says
 * there why it failed, and is made under arena_guard(). */
#pragma once

#include "device/report.h"
#include "driver/ptx2gfx.h"
#include "loader/details.h"
#include "support/bytes.h"
#include "support/launch_context.h"
#include "support/launch_queue.h"

#include <pthread.h>
#include <stdatomic.h>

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
    /* The kernel was stopped. See device_recover. */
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
    enum device_kind kind; /* DEVICE_AUTO takes a GPU, else the emulator, and adds a note */
    const char *arch; /* NULL: the largest supported GPU, or DEVICE_DEFAULT_ARCH on the emulator */
    const char *emulated_arch; /* if not NULL, stands in for DEVICE_DEFAULT_ARCH */
    const char *checks;        /* interpreter only: "all" or a list with commas; NULL for none */
    const struct observer *observer; /* tracing and debugging; may be NULL */
    unsigned count; /* of emulated or interpreting devices, for device_open_all; 0 for one */
    /* Numbers as the user wrote them, or NULL. */
    const char *fill;    /* the byte that new allocations hold */
    const char *shuffle; /* not on a GPU: the seed of an order for warps and blocks */
};

#define DEVICE_DEFAULT_ARCH "gfx1100"

struct device_limits {
    const char *name; /* for people */
    const char *arch; /* NULL on the interpreter */
    uint32_t wavefront_size;
    uint32_t compute_units; /* a block runs on one; on RDNA they are work-group processors */
    uint32_t max_threads_per_unit, max_blocks_per_unit;
    uint32_t shared_per_unit, shared_granule; /* in bytes */
    uint32_t clock_mhz;
    uint32_t max_block_size;
    uint32_t max_shared_size; /* static and dynamic, per block, in hardware */
    uint64_t memory_size;
    struct gpu_details details;
};

/* Devices that were opened together. They are of one kind, and share their host memory. */
struct device_group {
    unsigned count;
    struct device *devices[MOST_GPUS];
};

/* Receives what one printf call wrote, as support/printf_buffer.h decodes it. */
typedef void (*device_print_function)(void *context, bool is_error, const char *text, size_t size);

struct device_command;

/* Hears of the work in a device's queues, on any thread, and must not wait for that work. */
struct device_listener {
    void *context;
    device_print_function print;
    /* Called under arena_guard(), with failures, findings and other messages. Of a device's faults
     * it gets the first. The command is NULL where the GPU does not tell which it was. */
    void (*report)(void *context, enum device_status status, struct device_report *report,
                   const struct device_command *command);
    /* May be NULL. Otherwise it runs each launch, in its turn, in place of device_launch. */
    enum device_status (*run_launch)(void *context, const struct device_command *command,
                                     struct device_report *report);
};

/* Device memory that is used again and again. */
struct device_buffer {
    void *memory;
    size_t size;
};

/* A back end's own device, program and kernel structures start with these three. */
struct device {
    const struct device_backend *backend;
    enum device_kind kind; /* never DEVICE_AUTO */
    struct device_limits limits;
    struct ptx2gfx_gpu *gpu;                     /* NULL on the interpreter */
    const struct virtual_memory *virtual_memory; /* NULL where there is none */
    struct device_group group;
    unsigned first_place; /* in the group as it was opened */
    unsigned checks;      /* a bit for each enum check */
    bool fills_memory;
    uint8_t fill;
    bool is_shuffled;
    uint64_t shuffle_seed;
    _Atomic uint64_t launch_count; /* of the whole group, in its first device */

    /* For queues. Their user sets these two before the first command. */
    struct device_listener listener;
    const struct device_kernel *copy_kernel; /* see device_copy_ptx */

    pthread_mutex_t fault_lock;
    _Atomic enum device_status fault;
    atomic_bool is_stopping;

    pthread_mutex_t lock; /* guards the members below */
    pthread_cond_t event_issued;
    void *spare_staging;
    struct device_buffer spare_workspace, spare_launch_queue;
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
    /* Blocks up to this size take other code, with other registers. */
    uint32_t small_block_size, small_resident_threads;
    struct launch_needs needs;
    const struct device_kernel
        *general; /* its form for clusters and large shared memory, or NULL */
};

struct device_program {
    struct device *device;
    uint32_t kernel_count;
    struct device_kernel **kernels; /* those that can be launched */
    uint32_t ptx_target;            /* 80 for sm_80; 0 where it is not known */
    uint32_t variable_count;
    const char **variables; /* the names of those that it defines */
    /* On the interpreter, the names of all kernels in the PTX, whether chosen or not. */
    uint32_t source_kernel_count;
    const char **source_kernels;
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

    /* Not for the interpreter: a code object that these inputs and options have given already, as
     * part of a PTX2GFX_EMIT_MODULE. It need last only as long as the load. */
    struct bytes code;
    /* An earlier program from the same inputs, whose variables this one uses. It must outlive it.
     */
    const struct device_program *variables;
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

/* For a kernel that launches others, where its program does not hold the whole module. */
struct device_nesting {
    /* A kernel of the module that can have so much dynamic shared memory. */
    enum device_status (*find_kernel)(const void *module, const char *name, uint32_t shared_size,
                                      const struct device_kernel **kernel,
                                      struct device_report *report);
    bool (*find_variable)(const void *module, const char *name, void **address, size_t *size);
    void (*describe)(const void *module, struct launch_facts *facts);
};

struct device_launch {
    uint32_t grid[3], block[3];
    uint32_t shared_size;       /* dynamic */
    uint32_t stack_size;        /* per thread, for recursion and alloca; 0 for the default */
    uint64_t instruction_limit; /* 0 for none; a GPU ignores it */
    void *const *arguments;     /* a pointer to each parameter's value */
    device_print_function print;
    void *print_context;
    uint32_t printf_size;                 /* of the buffer; 0 for the default */
    bool is_cooperative;                  /* it takes turns with other such launches */
    uint32_t cluster[3];                  /* in blocks; zeros for none */
    const struct device_nesting *nesting; /* may be NULL */
    const void *module;                   /* for its functions */
    struct launch_context context;        /* device_launch fills it in */
};

enum device_status device_open(const struct device_options *options, struct device **device,
                               struct device_report *report);
void device_close(struct device *device); /* accepts NULL; free programs and memory first */

/* All that fit the options, the largest first. */
enum device_status device_open_all(const struct device_options *options, struct device_group *group,
                                   struct device_report *report);

/* Before any is used: keeps those at the given places, in that order, and closes the others. */
void device_group_keep(struct device_group *group, const unsigned *places, unsigned count);

/* "auto", "gpu", "emulator" and "interpreter". */
const char *device_kind_name(enum device_kind kind);
bool device_kind_parse(const char *name, enum device_kind *kind);

/* Sets the kind and the target from one word: a kind's name, or else a target to emulate. */
void device_options_from_word(struct device_options *options, const char *word);

/* Aligned to 256 bytes, and not initialised but for the option `fill`. A size of 0 gives an address
 * of its own. */
enum device_status device_allocate(struct device *device, enum device_memory kind, size_t size,
                                   void **memory, struct device_report *report);
void device_free(struct device *device, void *memory);

/* Under the check `uninitialised`, device memory has a byte for each of its own, which is 0 until
 * that is written. The first allocates such memory at an address, if that is free. The second gives
 * those bytes, or NULL for any other memory. */
bool device_allocate_tracked_at(struct device *device, void *address, size_t size);
uint8_t *device_written_bytes(struct device *device, const void *memory, size_t size);

/* Lets kernels reach host memory, at `*mapped`. Ranges may share pages, but not bytes. */
enum device_status device_register(struct device *device, void *memory, size_t size, void **mapped,
                                   struct device_report *report);
void device_unregister(struct device *device, void *memory);

/* Whether kernels on `device` can be given memory of `owner`, which is of its group. */
bool device_can_reach(const struct device *device, const struct device *owner);

/* Beside its owner, only the devices with a bit in `peers`, by their place in the group, may reach
 * the allocation from now on. The interpreter does not enforce that. */
enum device_status device_share(struct device *owner, void *memory, uint32_t peers,
                                struct device_report *report);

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

/* The check that device_launch starts with, for callers that launch later. `report` may be NULL. */
enum device_status device_check_launch(const struct device_kernel *kernel,
                                       const struct device_launch *launch,
                                       struct device_report *report);

/* `stats` may be NULL. What the kernel printed is delivered even if it faults. */
enum device_status device_launch(const struct device_kernel *kernel,
                                 const struct device_launch *launch, struct device_stats *stats,
                                 struct device_report *report);
