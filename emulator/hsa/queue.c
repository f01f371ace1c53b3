/* Queues. Each has a thread, which plays the packet processor of the HSA Platform System
 * Architecture, "Architected Queuing Language". It runs one packet at a time, as if every packet
 * had the barrier bit. */
#include "emulator/address_space.h"
#include "emulator/hsa/objects.h"

#include <signal.h>
#include <stdlib.h>

enum { LEAST_SIZE = 64, MOST_SIZE = 1 << 17 };

union packet {
    uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
};

struct queue {
    hsa_queue_t base;
    struct hardware_queue hardware;
    struct signal doorbell;
    _Atomic uint64_t write_index;
    atomic_bool is_profiled, is_being_destroyed;
    void (*callback)(hsa_status_t status, hsa_queue_t *queue, void *context);
    void *context;

    pthread_t processor;
    pthread_mutex_t busy; /* held while a packet runs */
};

static struct queue *queue_of(const hsa_queue_t *base)
{
    return (struct queue *)base;
}

static union packet *next_packet(const struct queue *queue)
{
    return (union packet *)queue->base.base_address + queue->hardware.read_index % queue->base.size;
}

static hsa_packet_type_t type_of(const union packet *packet)
{
    return __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & 0xff;
}

static bool has_packet(void *context)
{
    const struct queue *queue = context;
    return queue->hardware.is_halted ||
           (queue->doorbell.value >= (hsa_signal_value_t)queue->hardware.read_index &&
            type_of(next_packet(queue)) != HSA_PACKET_TYPE_INVALID);
}

static bool is_barrier_open(void *context)
{
    const struct queue *queue = context;
    const hsa_barrier_and_packet_t *barrier = &next_packet(queue)->barrier;
    for (size_t i = 0; !queue->hardware.is_halted && i < COUNT_OF(barrier->dep_signal); i++) {
        const struct signal *signal = OBJECT(const struct signal, barrier->dep_signal[i]);
        if (signal && signal->value)
            return false;
    }
    return true;
}

static void run_packet(struct queue *queue, const union packet *packet)
{
    switch (type_of(packet)) {
    case HSA_PACKET_TYPE_KERNEL_DISPATCH:
        dispatch_packet(&queue->hardware, &packet->dispatch);
        break;
    case HSA_PACKET_TYPE_BARRIER_AND: signals_wait(is_barrier_open, queue, UINT64_MAX); break;
    default: refuse_packet(&queue->hardware, "the packet is neither a dispatch nor an AND barrier");
    }
}

static void complete_packet(struct queue *queue, union packet *packet, uint64_t start)
{
    struct signal *signal = OBJECT(struct signal, packet->dispatch.completion_signal);
    __atomic_store_n(&packet->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_RELEASE);
    queue->hardware.read_index++;
    if (!signal)
        return;
    if (queue->is_profiled) {
        signal->start = start;
        signal->end = nanoseconds_now();
    }
    signal_decrement(signal);
}

static hsa_status_t status_of(enum emulator_fault_kind kind)
{
    switch (kind) {
    case EMULATOR_FAULT_TRAP: return HSA_STATUS_ERROR_EXCEPTION;
    case EMULATOR_FAULT_MEMORY: return (hsa_status_t)HSA_STATUS_ERROR_MEMORY_FAULT;
    case EMULATOR_FAULT_HOST_MEMORY: return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    case EMULATOR_FAULT_PACKET: return HSA_STATUS_ERROR_INVALID_PACKET_FORMAT;
    default: return (hsa_status_t)HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION;
    }
}

static bool is_being_destroyed(void *queue)
{
    return ((const struct queue *)queue)->is_being_destroyed;
}

static void *process_packets(void *context)
{
    struct queue *queue = context;
    const struct hardware_queue *hardware = &queue->hardware;
    while (!hardware->is_halted) {
        signals_wait(has_packet, queue, UINT64_MAX);
        union packet *packet = next_packet(queue);
        uint64_t start = nanoseconds_now();
        pthread_mutex_lock(&queue->busy);
        if (!hardware->is_halted)
            run_packet(queue, packet);
        if (!hardware->is_halted)
            complete_packet(queue, packet, start);
        pthread_mutex_unlock(&queue->busy);
    }
    if (hardware->has_faulted && queue->callback)
        queue->callback(status_of(hardware->fault.kind), &queue->base, queue->context);
    /* A program that exits now would otherwise leave a thread that ended and was never joined. */
    signals_wait(is_being_destroyed, queue, UINT64_MAX);
    return NULL;
}

/* The program's signal handlers are for its own threads. The workers inherit the mask. */
static bool start_processor(struct queue *queue)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool is_started = !pthread_create(&queue->processor, NULL, process_packets, queue);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

/* Kernels read their packet, so the ring is in the address space. */
static union packet *new_ring(uint32_t size)
{
    union packet *ring = aligned_alloc(sizeof *ring, size * sizeof *ring);
    if (!ring || !address_space_map((struct mapping){(uintptr_t)ring, size * sizeof *ring,
                                                     (uint8_t *)ring, ALL_GPUS})) {
        free(ring);
        return NULL;
    }
    for (uint32_t i = 0; i < size; i++)
        ring[i] = (union packet){HSA_PACKET_TYPE_INVALID};
    return ring;
}

static void free_queue(struct queue *queue)
{
    address_space_unmap((uintptr_t)queue->base.base_address);
    free(queue->base.base_address);
    free(queue);
}

/* Every dispatch has the whole GPU's room, so a cooperative queue is like any other. */
hsa_status_t emulated_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                   void (*callback)(hsa_status_t, hsa_queue_t *, void *),
                                   void *data, uint32_t private_size, uint32_t group_size,
                                   hsa_queue_t **created)
{
    (void)private_size; /* both are hints */
    (void)group_size;
    const struct agent *gpu = OBJECT(const struct agent, agent);
    if (!gpu->chip || !is_power_of_two(size) || size < LEAST_SIZE || size > MOST_SIZE ||
        type > HSA_QUEUE_TYPE_COOPERATIVE)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    struct queue *queue = malloc(sizeof *queue);
    if (!queue)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    *queue = (struct queue){
        .base = {type, HSA_QUEUE_FEATURE_KERNEL_DISPATCH, new_ring(size),
                 .doorbell_signal = {(uintptr_t)&queue->doorbell}, .size = size},
        .hardware = {gpu->chip, gpu->number, &queue->base},
        .doorbell = {-1, .is_doorbell = true},
        .callback = callback,
        .context = data,
        .busy = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!queue->base.base_address || !start_processor(queue)) {
        free_queue(queue);
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    }
    *created = &queue->base;
    return HSA_STATUS_SUCCESS;
}

/* No wave of the queue runs once this returns. A callback may call it. */
hsa_status_t emulated_queue_inactivate(hsa_queue_t *base)
{
    struct queue *queue = queue_of(base);
    queue->hardware.is_halted = true;
    signals_wake();
    pthread_mutex_lock(&queue->busy);
    pthread_mutex_unlock(&queue->busy);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t emulated_queue_destroy(hsa_queue_t *base)
{
    queue_of(base)->is_being_destroyed = true;
    emulated_queue_inactivate(base);
    pthread_join(queue_of(base)->processor, NULL);
    free_queue(queue_of(base));
    return HSA_STATUS_SUCCESS;
}

uint64_t emulated_queue_load_read_index_scacquire(const hsa_queue_t *queue)
{
    return queue_of(queue)->hardware.read_index;
}

uint64_t emulated_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t count)
{
    return atomic_fetch_add(&queue_of(queue)->write_index, count);
}

hsa_status_t emulated_amd_profiling_set_profiler_enabled(hsa_queue_t *queue, int enable)
{
    queue_of(queue)->is_profiled = enable;
    return HSA_STATUS_SUCCESS;
}

void emulator_queue_counts(const hsa_queue_t *queue, struct emulator_counts *counts)
{
    const struct hardware_queue *hardware = &queue_of(queue)->hardware;
    *counts = (struct emulator_counts){hardware->instructions, hardware->waits};
}

bool emulator_queue_fault(const hsa_queue_t *base, struct emulator_fault *fault)
{
    struct queue *queue = queue_of(base);
    if (!queue->hardware.has_faulted)
        return false;
    /* The record is whole once the kernel's workers have stopped. */
    pthread_mutex_lock(&queue->busy);
    *fault = queue->hardware.fault;
    pthread_mutex_unlock(&queue->busy);
    return true;
}

void emulator_queue_limit_instructions(hsa_queue_t *queue, uint64_t limit)
{
    queue_of(queue)->hardware.instruction_limit = limit;
}

void emulator_queue_shuffle(hsa_queue_t *queue, uint64_t seed)
{
    queue_of(queue)->hardware.shuffle_seed = seed;
    queue_of(queue)->hardware.is_shuffled = true;
}
