/* The insides of the GPU and module handles. */
#pragma once

#include "loader/code.h"
#include "loader/hsa.h"

#include <pthread.h>
#include <stdatomic.h>

enum { HSA_NAME_SIZE = 64 };

struct ptx2gfx_gpu {
    struct hsa hsa;
    bool is_initialised;
    ptx2gfx_gpu_info info;
    char arch[HSA_NAME_SIZE + 1], product[HSA_NAME_SIZE + 1];

    hsa_agent_t agent;
    hsa_amd_memory_pool_t device_pool, host_pool; /* the host's also holds kernel arguments */
    hsa_queue_t *queue;
    uint64_t ticks_per_second; /* of dispatch time stamps; 0 where there are none */
    atomic_int queue_error;    /* the hsa_status_t that stopped the queue */

    pthread_mutex_t launch_lock; /* guards the members below */
    hsa_signal_t completion;
    void *argument_block;
    size_t argument_capacity;
    void *printf_buffer; /* allocated for the first kernel that prints */
};

struct ptx2gfx_module {
    ptx2gfx_gpu *gpu;
    ptx2gfx_binary *binary;
    const struct code *code;
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
};

/* The kind of fault, with its reason, once a kernel has faulted, else OK. */
ptx2gfx_loader_status gpu_check_fault(const ptx2gfx_gpu *gpu);

/* Finds a symbol of the given kind. */
bool module_symbol(const ptx2gfx_module *module, const char *name, hsa_symbol_kind_t kind,
                   hsa_executable_symbol_t *symbol);
