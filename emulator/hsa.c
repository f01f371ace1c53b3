/* The HSA functions. A handle is the address of what it names. */
#include "emulator/machine.h"

#include <hsa/hsa_ext_amd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALLOCATION_ALIGNMENT = 4096, GARBAGE = 0xcd, MOST_GARBAGE = 64 << 20 };
enum pool_kind { POOL_KERNARG = 1, POOL_DEVICE, POOL_GROUP, POOL_KINDS = 4 };

static const struct chip chips[] = {
#define CHIP(name, machine, generation, units, lds, clock, traits) \
    {#name, machine, generation, units, (lds) << 10, clock, traits},
#include "emulator/chips.def"
#undef CHIP
};
static const struct chip cpu = {"cpu"};

/* HSA has no handle for the system, so the memory that it knows belongs to the process. */
struct shared_ranges emulator_memory = {PTHREAD_MUTEX_INITIALIZER};

struct signal {
    _Atomic hsa_signal_value_t value;
    struct queue *queue; /* of a doorbell */
};

#define OBJECT(type, named) ((type *)(uintptr_t)(named).handle)
#define ANSWER(type, answer) (*(type *)value = (answer), HSA_STATUS_SUCCESS)

static hsa_status_t succeed(void)
{
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t status_string(hsa_status_t status, const char **text)
{
    *text =
        status == HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS ? "the code object is for another target"
        : status == HSA_STATUS_ERROR_INVALID_CODE_OBJECT  ? "the code object is invalid"
        : status == HSA_STATUS_ERROR_VARIABLE_UNDEFINED ? "the code object has an undefined symbol"
        : status == HSA_STATUS_ERROR_OUT_OF_RESOURCES   ? "out of memory"
                                                        : "the emulator refused";
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *context)
{
    hsa_status_t status = visit((hsa_agent_t){(uintptr_t)&cpu}, context);
    for (size_t i = 0; i < COUNT_OF(chips) && status == HSA_STATUS_SUCCESS; i++)
        status = visit((hsa_agent_t){(uintptr_t)&chips[i]}, context);
    return status;
}

static hsa_status_t agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    const struct chip *chip = OBJECT(const struct chip, agent);
    switch ((int)attribute) {
    case HSA_AGENT_INFO_NAME: snprintf(value, 64, "%s", chip->name); return HSA_STATUS_SUCCESS;
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
        snprintf(value, 64, "Emulated %s", chip->name);
        return HSA_STATUS_SUCCESS;
    case HSA_AGENT_INFO_DEVICE:
        return ANSWER(hsa_device_type_t, chip == &cpu ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
    case HSA_AGENT_INFO_WAVEFRONT_SIZE: return ANSWER(uint32_t, chip->generation < 10 ? 64 : 32);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return ANSWER(uint32_t, 1024);
    case HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT: return ANSWER(uint32_t, chip->compute_units);
    case HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: return ANSWER(uint32_t, 32);
    case HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY: return ANSWER(uint32_t, 1000);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

/* ---- Memory ---- */

static hsa_status_t
amd_agent_iterate_memory_pools(hsa_agent_t agent,
                               hsa_status_t (*visit)(hsa_amd_memory_pool_t, void *), void *context)
{
    if (OBJECT(const struct chip, agent) == &cpu)
        return visit((hsa_amd_memory_pool_t){agent.handle + POOL_KERNARG}, context);
    hsa_status_t status = visit((hsa_amd_memory_pool_t){agent.handle + POOL_DEVICE}, context);
    return status ? status : visit((hsa_amd_memory_pool_t){agent.handle + POOL_GROUP}, context);
}

static hsa_status_t amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
                                             hsa_amd_memory_pool_info_t attribute, void *value)
{
    enum pool_kind kind = pool.handle % POOL_KINDS;
    pool.handle -= kind;
    switch (attribute) {
    case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
        return ANSWER(hsa_amd_segment_t,
                      kind == POOL_GROUP ? HSA_AMD_SEGMENT_GROUP : HSA_AMD_SEGMENT_GLOBAL);
    case HSA_AMD_MEMORY_POOL_INFO_SIZE:
        return ANSWER(size_t, kind == POOL_GROUP
                                  ? OBJECT(const struct chip, pool)->lds_size
                                  : (size_t)(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2));
    case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
        return ANSWER(uint32_t, kind == POOL_KERNARG
                                    ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT |
                                          HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED
                                    : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED: return ANSWER(bool, kind != POOL_GROUP);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

static hsa_status_t amd_memory_lock(void *memory, size_t size, hsa_agent_t *agents, int count,
                                    void **mapped)
{
    (void)agents;
    (void)count;
    *mapped = memory;
    return shared_ranges_add(&emulator_memory, (struct range){(uintptr_t)memory, size})
               ? HSA_STATUS_SUCCESS
               : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

static hsa_status_t amd_memory_unlock(void *memory)
{
    return shared_ranges_remove(&emulator_memory, (uintptr_t)memory, NULL)
               ? HSA_STATUS_SUCCESS
               : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

static hsa_status_t amd_memory_pool_allocate(hsa_amd_memory_pool_t pool, size_t size,
                                             uint32_t flags, void **memory)
{
    (void)pool;
    (void)flags;
    /* The gap makes an access just past the end miss the next allocation. */
    if (size > SIZE_MAX / 2 ||
        !(*memory =
              aligned_alloc(ALLOCATION_ALIGNMENT, align_up(size + 256, ALLOCATION_ALIGNMENT))))
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    memset(*memory, GARBAGE, min_u64(size + 256, MOST_GARBAGE));
    return amd_memory_lock(*memory, size, NULL, 0, memory);
}

static hsa_status_t amd_memory_pool_free(void *memory)
{
    hsa_status_t status = amd_memory_unlock(memory);
    if (status == HSA_STATUS_SUCCESS)
        free(memory);
    return status;
}

static hsa_status_t amd_agents_allow_access(uint32_t count, const hsa_agent_t *agents,
                                            const uint32_t *flags, const void *memory)
{
    struct range range;
    return count && agents && !flags &&
                   shared_ranges_find(&emulator_memory, (uintptr_t)memory, &range) &&
                   range_holds(&range, (uintptr_t)memory, 1)
               ? HSA_STATUS_SUCCESS
               : HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

static hsa_status_t memory_copy(void *to, const void *from, size_t size)
{
    memmove(to, from, size);
    return HSA_STATUS_SUCCESS;
}

/* ---- Code ---- */

static hsa_status_t new_object(size_t size, uint64_t *handle)
{
    return (*handle = (uintptr_t)calloc(1, size)) ? HSA_STATUS_SUCCESS
                                                  : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

static hsa_status_t code_object_reader_create_from_memory(const void *file, size_t size,
                                                          hsa_code_object_reader_t *reader)
{
    hsa_status_t status = new_object(sizeof(struct range), &reader->handle);
    if (status == HSA_STATUS_SUCCESS)
        *OBJECT(struct range, *reader) = (struct range){.size = size, .owner = (void *)file};
    return status;
}

static hsa_status_t code_object_reader_destroy(hsa_code_object_reader_t reader)
{
    free(OBJECT(struct range, reader));
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t executable_create_alt(hsa_profile_t profile,
                                          hsa_default_float_rounding_mode_t rounding,
                                          const char *options, hsa_executable_t *executable)
{
    (void)profile;
    (void)rounding;
    (void)options;
    return new_object(sizeof(struct executable), &executable->handle);
}

static hsa_status_t executable_load_agent_code_object(hsa_executable_t executable,
                                                      hsa_agent_t agent,
                                                      hsa_code_object_reader_t reader,
                                                      const char *options,
                                                      hsa_loaded_code_object_t *loaded)
{
    (void)options;
    (void)loaded;
    OBJECT(struct executable, executable)->chip = OBJECT(const struct chip, agent);
    return executable_load(OBJECT(struct executable, executable),
                           OBJECT(struct range, reader)->owner, OBJECT(struct range, reader)->size);
}

static hsa_status_t executable_freeze(hsa_executable_t executable, const char *options)
{
    (void)options;
    return OBJECT(struct executable, executable)->image ? HSA_STATUS_SUCCESS
                                                        : HSA_STATUS_ERROR_INVALID_EXECUTABLE;
}

static hsa_status_t executable_destroy(hsa_executable_t executable)
{
    executable_unload(OBJECT(struct executable, executable));
    free(OBJECT(struct executable, executable));
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t executable_get_symbol_by_name(hsa_executable_t executable, const char *name,
                                                  const hsa_agent_t *agent,
                                                  hsa_executable_symbol_t *symbol)
{
    (void)agent;
    symbol->handle =
        (uintptr_t)map_get_string(&OBJECT(struct executable, executable)->symbols, name);
    return symbol->handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

static hsa_status_t executable_symbol_get_info(hsa_executable_symbol_t handle,
                                               hsa_executable_symbol_info_t attribute, void *value)
{
    const struct symbol *symbol = OBJECT(const struct symbol, handle);
    switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
        return ANSWER(hsa_symbol_kind_t,
                      symbol->is_kernel ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
        memcpy(value, &symbol->address, 8);
        return HSA_STATUS_SUCCESS;
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE: return ANSWER(uint32_t, (uint32_t)symbol->size);
    default: return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

/* ---- Signals and queues ---- */

static hsa_status_t signal_create(hsa_signal_value_t value, uint32_t count,
                                  const hsa_agent_t *consumers, hsa_signal_t *signal)
{
    (void)count;
    (void)consumers;
    hsa_status_t status = new_object(sizeof(struct signal), &signal->handle);
    if (status == HSA_STATUS_SUCCESS)
        OBJECT(struct signal, *signal)->value = value;
    return status;
}

static hsa_status_t signal_destroy(hsa_signal_t signal)
{
    free(OBJECT(struct signal, signal));
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t status_of(enum emulator_fault_kind kind)
{
    return kind == EMULATOR_FAULT_TRAP     ? HSA_STATUS_ERROR_EXCEPTION
           : kind == EMULATOR_FAULT_MEMORY ? (hsa_status_t)HSA_STATUS_ERROR_MEMORY_FAULT
           : kind == EMULATOR_FAULT_PACKET ? HSA_STATUS_ERROR_INVALID_PACKET_FORMAT
                                           : (hsa_status_t)HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION;
}

static void run_queue(struct queue *queue, uint64_t last_index)
{
    pthread_mutex_lock(&queue->lock);
    for (; queue->read_index <= last_index && !queue->has_faulted; queue->read_index++) {
        hsa_kernel_dispatch_packet_t *packet =
            (hsa_kernel_dispatch_packet_t *)queue->base.base_address +
            queue->read_index % queue->base.size;
        if (!dispatch_packet(queue, packet) && queue->callback)
            queue->callback(status_of(queue->fault.kind), &queue->base, queue->context);
        else if (!queue->has_faulted && packet->completion_signal.handle)
            OBJECT(struct signal, packet->completion_signal)->value--;
        packet->header = HSA_PACKET_TYPE_INVALID;
    }
    pthread_mutex_unlock(&queue->lock);
}

static void signal_store_screlease(hsa_signal_t handle, hsa_signal_value_t value)
{
    struct signal *signal = OBJECT(struct signal, handle);
    signal->value = value;
    if (signal->queue)
        run_queue(signal->queue, (uint64_t)value);
}

static hsa_signal_value_t signal_wait_scacquire(hsa_signal_t signal,
                                                hsa_signal_condition_t condition,
                                                hsa_signal_value_t value, uint64_t timeout,
                                                hsa_wait_state_t state)
{
    (void)condition;
    (void)value;
    (void)timeout;
    (void)state;
    return OBJECT(struct signal, signal)->value;
}

static hsa_status_t queue_destroy(hsa_queue_t *queue)
{
    amd_memory_pool_free(queue->base_address);
    signal_destroy(queue->doorbell_signal);
    pthread_mutex_destroy(&((struct queue *)queue)->lock);
    free(queue);
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                 void (*callback)(hsa_status_t, hsa_queue_t *, void *),
                                 void *context, uint32_t private_size, uint32_t group_size,
                                 hsa_queue_t **created)
{
    (void)private_size;
    (void)group_size;
    if (!is_power_of_two(size) || size < 64)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    struct queue *queue = malloc(sizeof *queue);
    if (!queue)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    *queue = (struct queue){{type, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, .size = size},
                            OBJECT(const struct chip, agent),
                            callback,
                            context,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    if (signal_create(-1, 0, NULL, &queue->base.doorbell_signal) ||
        amd_memory_pool_allocate((hsa_amd_memory_pool_t){0},
                                 size * sizeof(hsa_kernel_dispatch_packet_t), 0,
                                 &queue->base.base_address)) {
        queue_destroy(&queue->base);
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    OBJECT(struct signal, queue->base.doorbell_signal)->queue = queue;
    *created = &queue->base;
    return HSA_STATUS_SUCCESS;
}

static uint64_t queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t count)
{
    return atomic_fetch_add(&((struct queue *)queue)->write_index, count);
}

void emulator_queue_counts(const hsa_queue_t *queue, struct emulator_counts *counts)
{
    *counts = (struct emulator_counts){((struct queue *)queue)->instructions,
                                       ((struct queue *)queue)->waits};
}

bool emulator_queue_fault(const hsa_queue_t *queue, struct emulator_fault *fault)
{
    *fault = ((struct queue *)queue)->fault;
    return ((struct queue *)queue)->has_faulted;
}

void emulator_queue_limit_instructions(hsa_queue_t *queue, uint64_t limit)
{
    ((struct queue *)queue)->instruction_limit = limit;
}

void *ptx2gfx_emulator_lookup(const char *name)
{
    /* The conditional makes the compiler check each function against HSA's prototype. */
#define OFFER(function)                                                               \
    {                                                                                 \
        "hsa_" #function, (void *)(1 ? function : (__typeof__(hsa_##function) *)NULL) \
    }
    const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"hsa_init", (void *)succeed},
        {"hsa_shut_down", (void *)succeed},
        OFFER(status_string),
        OFFER(iterate_agents),
        OFFER(agent_get_info),
        OFFER(amd_agent_iterate_memory_pools),
        OFFER(amd_memory_pool_get_info),
        OFFER(amd_memory_pool_allocate),
        OFFER(amd_memory_pool_free),
        OFFER(amd_agents_allow_access),
        OFFER(amd_memory_lock),
        OFFER(amd_memory_unlock),
        OFFER(memory_copy),
        OFFER(code_object_reader_create_from_memory),
        OFFER(code_object_reader_destroy),
        OFFER(executable_create_alt),
        OFFER(executable_load_agent_code_object),
        OFFER(executable_freeze),
        OFFER(executable_destroy),
        OFFER(executable_get_symbol_by_name),
        OFFER(executable_symbol_get_info),
        OFFER(queue_create),
        OFFER(queue_destroy),
        OFFER(queue_add_write_index_relaxed),
        OFFER(signal_create),
        OFFER(signal_destroy),
        OFFER(signal_store_screlease),
        OFFER(signal_wait_scacquire),
    };
#undef OFFER
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!strcmp(functions[i].name, name))
            return functions[i].function;
    }
    return NULL;
}
