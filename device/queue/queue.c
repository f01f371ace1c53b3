/* A command that the GPU can do by itself goes straight into an HSA queue, which this queue borrows
 * from the loader's pool until it is idle again. Any other command, and all that follow it, wait in
 * a backlog. A thread serves the backlog for as long as there is one: it passes the GPU's commands
 * on, and runs the others itself once the GPU has caught up.
 *
 * So a packet only ever waits for packets that were written before it, never for the host, and
 * queues that share an HSA queue cannot lock each other up. */
#include "device/hsa/hsa_device.h"
#include "device/queue/internal.h"

#include <stdlib.h>

enum {
    LONGEST_BACKLOG = 4096,  /* as with CUDA, a program that runs far ahead is made to wait */
    LARGEST_KEPT = 16 << 20, /* of a pageable source that is copied into the backlog */
};

struct entry {
    struct entry *next;
    struct device_command *command; /* or NULL, and then: */
    struct device_event *event;
    char source[]; /* of a staged copy */
};

struct device_queue {
    struct device *device;
    pthread_mutex_t lock; /* guards the members below */
    pthread_cond_t has_advanced;
    struct entry *first, *last; /* the first stays until it is done */
    unsigned backlog;
    bool is_served;
    struct gpu_queue *hardware; /* NULL while none of the work is on the GPU */
    struct gpu_fence *fence;    /* after all that work, or NULL */
};

struct device_queue *device_queue_new(struct device *device)
{
    struct device_queue *queue = malloc(sizeof *queue);
    if (queue)
        *queue = (struct device_queue){device, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    return queue;
}

/* ---- The GPU's part, under the lock ---- */

static void forget_fence(struct device_queue *queue)
{
    gpu_fence_release(queue->fence);
    queue->fence = NULL;
}

/* Before any packet. */
static enum device_status extend_hardware(struct device_queue *queue)
{
    struct device *device = queue->device;
    forget_fence(queue);
    if (device_fault(device) || queue->hardware)
        return device->fault;
    return settle_loader_call(device, hsa_acquire_queue(device, QUEUE_SHARED, &queue->hardware));
}

/* NULL where the GPU has no work, or has faulted. */
static struct gpu_fence *current_fence(struct device_queue *queue)
{
    if (queue->hardware && !queue->fence && !device_fault(queue->device))
        settle_loader_call(queue->device, gpu_queue_signal(queue->hardware, &queue->fence));
    return queue->fence;
}

/* Gives the HSA queue back if the work there has ended. */
static bool gpu_has_caught_up(struct device_queue *queue)
{
    if (!queue->hardware)
        return true;
    struct gpu_fence *fence = current_fence(queue);
    if (fence && !gpu_fence_is_reached(fence) && !device_fault(queue->device))
        return false;
    gpu_queue_flush(queue->hardware);
    forget_fence(queue);
    gpu_queue_release(queue->hardware);
    queue->hardware = NULL;
    return true;
}

/* Only the server calls this, so no packet is added while the lock is open. */
static void wait_for_gpu(struct device_queue *queue)
{
    while (!gpu_has_caught_up(queue)) {
        struct gpu_fence *fence = gpu_fence_hold(queue->fence);
        pthread_mutex_unlock(&queue->lock);
        gpu_fence_wait(fence);
        gpu_fence_release(fence);
        pthread_mutex_lock(&queue->lock);
    }
}

static enum device_status issue(struct device_queue *queue, const struct device_command *command)
{
    enum device_status status = extend_hardware(queue);
    return status ? status : gpu_issue(queue->device, queue->hardware, command);
}

/* Each HSA queue has its own printf buffer. To keep output in order, the host waits for a kernel
 * that may print. */
static bool try_to_issue_wait(struct device_queue *queue, struct device_event *event)
{
    if (device_event_is_reached(event))
        return true;
    if (!event->is_issued || event->device != queue->device || !event->fence ||
        event->fence->follows_output)
        return false;
    if (!extend_hardware(queue))
        settle_loader_call(queue->device, gpu_queue_wait(queue->hardware, event->fence));
    return true;
}

static bool try_to_issue(struct device_queue *queue, const struct device_command *command)
{
    if (command->kind == COMMAND_WAIT)
        return try_to_issue_wait(queue, command->awaited);
    if (!gpu_accepts(queue->device, command))
        return false;
    issue(queue, command);
    return true;
}

static bool try_to_issue_event(struct device_queue *queue, struct device_event *event)
{
    const ptx2gfx_gpu *gpu = queue->device->gpu;
    if (event->is_timed && gpu && gpu->ticks_per_second)
        extend_hardware(queue);
    else if (event->is_timed && queue->hardware)
        return false;
    event_issue(event, current_fence(queue));
    return true;
}

/* ---- Serving the backlog, under the lock ---- */

static void serve_wait(struct device_queue *queue, struct device_event *event)
{
    while (!try_to_issue_wait(queue, event)) {
        pthread_mutex_unlock(&queue->lock);
        if (event->is_issued)
            device_event_wait(event);
        else
            event_await_issue(event);
        pthread_mutex_lock(&queue->lock);
    }
}

static void serve_command(struct device_queue *queue, const struct device_command *command)
{
    if (try_to_issue(queue, command))
        return;
    if (command->kind == COMMAND_WAIT) {
        serve_wait(queue, command->awaited);
        return;
    }
    bool is_staged = command->kind == COMMAND_COPY && gpu_can_stage(queue->device, &command->copy);
    if (!is_staged || command->copy.from.place == PLACE_PAGEABLE)
        wait_for_gpu(queue);
    if (is_staged && extend_hardware(queue))
        return;
    pthread_mutex_unlock(&queue->lock);
    if (is_staged)
        gpu_issue(queue->device, queue->hardware, command);
    else
        host_run(queue->device, command);
    pthread_mutex_lock(&queue->lock);
}

static void free_entry(struct entry *entry)
{
    device_command_free(entry->command);
    device_event_release(entry->event);
    free(entry);
}

static void serve_backlog(struct device_queue *queue)
{
    for (struct entry *entry; (entry = queue->first); free_entry(entry)) {
        if (entry->command)
            serve_command(queue, entry->command);
        while (entry->event && !try_to_issue_event(queue, entry->event))
            wait_for_gpu(queue);
        queue->first = entry->next;
        if (queue->backlog-- == LONGEST_BACKLOG)
            pthread_cond_broadcast(&queue->has_advanced);
    }
    queue->is_served = false;
    pthread_cond_broadcast(&queue->has_advanced);
}

static void *serve(void *context)
{
    struct device_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    serve_backlog(queue);
    pthread_mutex_unlock(&queue->lock);
    return NULL;
}

/* Where no thread can be started, the caller serves. */
static void find_server(struct device_queue *queue)
{
    pthread_t thread;
    queue->is_served = queue->first;
    if (!queue->first)
        pthread_cond_broadcast(&queue->has_advanced);
    else if (pthread_create(&thread, NULL, serve, queue))
        serve_backlog(queue);
    else
        pthread_detach(thread);
}

static void append(struct device_queue *queue, struct entry *entry)
{
    *(queue->first ? &queue->last->next : &queue->first) = entry;
    queue->last = entry;
    queue->backlog++;
    if (!queue->is_served)
        find_server(queue);
}

/* A staged copy takes its pageable source along. */
static enum device_status append_command(struct device_queue *queue,
                                         const struct device_command *command, bool is_staged)
{
    struct entry *entry =
        malloc(sizeof *entry + (is_staged ? extent_size(command->copy.extent) : 0));
    if (!entry)
        return DEVICE_OUT_OF_MEMORY;
    *entry = (struct entry){.command = device_command_clone(command)};
    if (!entry->command) {
        free(entry);
        return DEVICE_OUT_OF_MEMORY;
    }
    if (is_staged) {
        struct device_copy *copy = &entry->command->copy;
        copy->from = dense_rows(entry->source, copy->extent, PLACE_PAGEABLE);
        copy_rows(copy->from, command->copy.from, copy->extent);
    }
    while (queue->backlog >= LONGEST_BACKLOG && command->kind != COMMAND_WAIT)
        pthread_cond_wait(&queue->has_advanced, &queue->lock);
    append(queue, entry);
    return DEVICE_OK;
}

/* With no backlog, the caller can spare the queue a thread. */
static void serve_now(struct device_queue *queue, const struct device_command *command)
{
    queue->is_served = true;
    serve_command(queue, command);
    find_server(queue);
}

/* ---- Submitting ---- */

static bool is_plain_memory_work(const struct device_queue *queue,
                                 const struct device_command *command)
{
    return queue->device->kind != DEVICE_GPU && !queue->hardware &&
           (command->kind == COMMAND_COPY || command->kind == COMMAND_FILL);
}

enum device_status device_submit(struct device_queue *queue, const struct device_command *command)
{
    struct device_command numbered;
    if (command->kind == COMMAND_LAUNCH) {
        numbered = *command;
        numbered.number = ++queue->device->group.devices[0]->launch_count;
        command = &numbered;
    }
    enum device_status status = DEVICE_OK;
    pthread_mutex_lock(&queue->lock);
    if (!queue->is_served && is_plain_memory_work(queue, command))
        serve_now(queue, command);
    else if (queue->is_served || !try_to_issue(queue, command))
        status = append_command(queue, command, false);
    pthread_mutex_unlock(&queue->lock);
    return status;
}

enum device_status device_submit_staged(struct device_queue *queue, const struct device_copy *copy)
{
    struct device_command command = {COMMAND_COPY, .copy = *copy};
    bool is_upload = copy->to.place != PLACE_PAGEABLE;
    if (is_upload && copy->from.place != PLACE_PAGEABLE)
        return device_submit(queue, &command);

    enum device_status status = DEVICE_OK;
    bool is_kept = is_upload && extent_size(copy->extent) <= LARGEST_KEPT, waits = false;
    pthread_mutex_lock(&queue->lock);
    if (!queue->is_served && is_upload && gpu_can_stage(queue->device, copy)) {
        issue(queue, &command);
    } else if (!queue->is_served && (!is_kept || is_plain_memory_work(queue, &command))) {
        serve_now(queue, &command);
    } else {
        status = append_command(queue, &command, is_kept);
        waits = !is_kept;
    }
    pthread_mutex_unlock(&queue->lock);
    if (waits)
        device_queue_finish(queue);
    return status;
}

static enum device_status add_event(struct device_queue *queue, struct device_event *event)
{
    if (!queue->is_served && try_to_issue_event(queue, event))
        return DEVICE_OK;
    struct entry *entry = malloc(sizeof *entry);
    if (!entry)
        return DEVICE_OUT_OF_MEMORY;
    *entry = (struct entry){.event = device_event_hold(event)};
    append(queue, entry);
    return DEVICE_OK;
}

enum device_status device_signal(struct device_queue *queue, bool is_timed,
                                 struct device_event **event)
{
    enum device_status status = DEVICE_OK;
    *event = NULL;
    pthread_mutex_lock(&queue->lock);
    if (is_timed || queue->is_served || queue->hardware) {
        *event = event_new(queue->device, is_timed);
        status = *event ? add_event(queue, *event) : DEVICE_OUT_OF_MEMORY;
    }
    pthread_mutex_unlock(&queue->lock);
    if (status) {
        device_event_release(*event);
        *event = NULL;
    }
    return status;
}

enum device_status device_queue_follow(struct device_queue *queue, struct device_queue *leader)
{
    struct device_event *event;
    enum device_status status = device_signal(leader, false, &event);
    if (event)
        status = device_submit(queue, &(struct device_command){COMMAND_WAIT, .awaited = event});
    device_event_release(event);
    return status;
}

/* ---- Waiting ---- */

bool device_queue_is_idle(struct device_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool is_idle = !queue->is_served && gpu_has_caught_up(queue);
    pthread_mutex_unlock(&queue->lock);
    return is_idle;
}

/* This waits for later work too, but needs no memory. */
static void wait_until_idle(struct device_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (queue->is_served)
        pthread_cond_wait(&queue->has_advanced, &queue->lock);
    queue->is_served = true;
    wait_for_gpu(queue);
    find_server(queue);
    pthread_mutex_unlock(&queue->lock);
}

enum device_status device_queue_finish(struct device_queue *queue)
{
    struct device_event *event;
    if (device_signal(queue, false, &event))
        wait_until_idle(queue);
    device_event_wait(event);
    device_event_release(event);
    device_queue_is_idle(queue);
    return device_fault(queue->device);
}

void device_queue_free(struct device_queue *queue)
{
    if (!queue)
        return;
    wait_until_idle(queue);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}
