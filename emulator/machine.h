/* The emulated GPU: chips, loaded code, memory and dispatches. Internal to the emulator. */
#pragma once

#include "emulator/emulator.h"
#include "support/map.h"
#include "support/ranges.h"

#include <pthread.h>
#include <stdatomic.h>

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
    uint64_t code_start, code_end;
    struct map symbols;

    pthread_mutex_t decode_lock;
    void *disassembler;
    const struct instruction *_Atomic *decoded; /* by word of code */
};

/* What kernels may touch. A range's owner is its executable, if it has one. */
extern struct shared_ranges emulator_memory;

hsa_status_t executable_load(struct executable *executable, const void *file, size_t size);
void executable_unload(struct executable *executable);

struct queue {
    hsa_queue_t base;
    const struct chip *chip;
    void (*callback)(hsa_status_t status, hsa_queue_t *queue, void *context);
    void *context;
    _Atomic uint64_t write_index;
    uint64_t read_index, instruction_limit;
    pthread_mutex_t lock;
    _Atomic uint64_t instructions, waits;
    atomic_bool has_faulted;
    struct emulator_fault fault;
};

/* Returns false after a fault. */
bool dispatch_packet(struct queue *queue, const hsa_kernel_dispatch_packet_t *packet);
