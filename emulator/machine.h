/* The emulated GPU: chips, loaded code and queues. Internal to the emulator. */
#pragma once

#include "emulator/emulator.h"
#include "support/map.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    GARBAGE = 0xcd, /* what registers, LDS and scratch memory hold before they are written */
    MOST_GROUP_SIZE = 1024,
    WAVES_PER_COMPUTE_UNIT = 32,
};

enum chip_trait {
    PACKS_IDS = 1 << 0,         /* all three work-item ids arrive in v0 */
    UNIFIES_REGISTERS = 1 << 1, /* vector and accumulation registers share one file */
    SETS_UP_SCRATCH = 1 << 2,   /* architected flat scratch */
    FLUSHES_MATRICES = 1 << 3,  /* MFMA on f16 and bf16 flushes subnormals */
};

struct chip {
    const char *name;
    unsigned machine, generation, compute_units, lds_size, clock_mhz, traits;
};

enum {
#define CHIP(name, ...) CHIP_##name,
#include "emulator/chips.def"
#undef CHIP
    CHIP_COUNT
};

extern const struct chip chips[CHIP_COUNT];

/* The host's monotonic time, from which all of the emulator's clocks derive. */
uint64_t nanoseconds_now(void);

struct symbol {
    const char *name;
    uint64_t address, size;
    bool is_kernel;
};

struct executable {
    struct arena *arena;
    const struct chip *chip;
    char *image; /* the ELF file's segments, at their addresses */
    size_t image_size;
    uint64_t base, code_start, code_end; /* as kernels see them; the image is at `base` */
    struct map symbols;
    struct map imports; /* the addresses of variables that the host defined, by name */

    pthread_mutex_t decode_lock;
    void *disassembler;
    struct arena *instructions;
    const struct instruction *_Atomic *decoded; /* by word of code */
};

/* `executable` starts as zero, and has its chip by the time of the load. Unload it even after a
 * failure. */
hsa_status_t executable_define(struct executable *executable, const char *name, void *address);
hsa_status_t executable_load(struct executable *executable, const void *file, size_t size);
void executable_unload(struct executable *executable);

/* Within those, and for code that another loader has placed. False if memory ran out. */
bool executable_start_decoding(struct executable *executable);
void executable_stop_decoding(struct executable *executable);

/* What the GPU keeps for a queue, from one packet to the next. */
struct hardware_queue {
    const struct chip *chip;
    unsigned gpu; /* its bit in a mapping's `gpus` */
    const hsa_queue_t *descriptor;
    _Atomic uint64_t read_index, instruction_limit, instructions, waits;
    _Atomic uint64_t shuffle_seed;
    atomic_bool is_shuffled;

    atomic_bool is_halted; /* by a fault, or by the owner, to end a kernel that is running */
    atomic_bool has_faulted;
    struct emulator_fault fault;
};

/* Runs a kernel to its end, on all cores. False if the queue was halted. */
bool dispatch_packet(struct hardware_queue *queue, const hsa_kernel_dispatch_packet_t *packet);

/* Halts the queue with a fault that no instruction caused. Returns false. */
bool refuse_packet(struct hardware_queue *queue, const char *reason);
bool halt_for_lack_of_memory(struct hardware_queue *queue);
