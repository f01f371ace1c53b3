/* A thread's calls and its local memory. */
#include "interpreter/machine.h"

/* As on NVIDIA's GPUs, with room for the gaps between variables. */
enum { MOST_LOCAL_BYTES = 1 << 20 };

uint32_t push_local(struct thread *thread, uint64_t size, uint32_t align)
{
    struct machine *machine = thread->block->machine;
    struct store *local = &thread->local;
    uint64_t start = align_up(local->size, align), end = start + size;
    if (end > MOST_LOCAL_BYTES) {
        report(thread, check_name(CHECK_MEMORY), "the thread's stack passes %d bytes",
               MOST_LOCAL_BYTES);
        machine->result.ending = ENDED_BY_MEMORY_FAULT;
        return 0;
    }
    if (end > local->capacity) {
        struct store old = *local;
        local->capacity = (uint32_t)max_u64(end, 2 * (uint64_t)old.capacity);
        local->bytes = ARENA_ARRAY(machine->arena, uint8_t, 2 * (size_t)local->capacity);
        local->undefined = local->bytes + local->capacity;
        if (old.size) {
            memcpy(local->bytes, old.bytes, old.size);
            memcpy(local->undefined, old.undefined, old.size);
        }
    }
    if (end > local->size)
        memset(local->undefined + local->size, 0xff, end - local->size);
    local->size = (uint32_t)end;
    return (uint32_t)start;
}

static void push_frame(struct thread *thread, const struct code *code)
{
    struct arena *arena = thread->block->machine->arena;
    uint32_t first = thread->slots.count;
    thread->slots.count += code->slots.count;
    if (thread->slots.count >= thread->slots.capacity) {
        thread->slots.capacity = thread->slots.count + first + 1;
        struct slot *slots = ARENA_ARRAY(arena, struct slot, thread->slots.capacity);
        thread->slots.items =
            first ? memcpy(slots, thread->slots.items, first * sizeof *slots) : slots;
    }
    if (code->slots.count)
        memcpy(thread->slots.items + first, code->slots.items,
               code->slots.count * sizeof(struct slot));
    VEC_PUSH(arena, &thread->frames,
             (struct frame){code, code->steps.items, .first_slot = first,
                            .caller_local_size = thread->local.size});
    frame_of(thread)->local_start = push_local(thread, code->frame_size, code->frame_align);
}

void enter_kernel(struct thread *thread)
{
    thread->frames.count = thread->slots.count = thread->local.size = 0;
    thread->cluster_arrivals = thread->cluster_waits = 0;
    thread->state = THREAD_READY;
    thread->may_pass = false;
    push_frame(thread, thread->block->machine->kernel);
}

void enter_function(struct thread *thread)
{
    const struct step *call = frame_of(thread)->step;
    if (call->callee->service == SERVICE_FREE &&
        is_checking(thread->block->machine, CHECK_MEMORY) &&
        !note_free(thread, operand_of(thread, 0)->bits)) {
        frame_of(thread)->step++;
        return;
    }
    uint32_t caller_slots = frame_of(thread)->first_slot;
    push_frame(thread, call->callee);
    for (uint32_t i = 0; i < call->operand_count; i++)
        slots_of(thread)[call->callee->parameters[i]] =
            thread->slots.items[caller_slots + call->operands[i]];
    if (call->callee->service == SERVICE_MALLOC)
        frame_of(thread)->requested_size = slots_of(thread)[call->callee->parameters[0]].bits;
}

void end_thread(struct thread *thread)
{
    const struct observer *observer = &thread->block->machine->observer;
    thread->state = THREAD_EXITED;
    if (observer->exited)
        observer->exited(observer->context, thread);
}

void leave_function(struct thread *thread)
{
    if (thread->frames.count == 1) {
        end_thread(thread);
        return;
    }
    const struct frame *callee = frame_of(thread);
    struct frame *caller = frame_of(thread) - 1;
    if (callee->code->service == SERVICE_MALLOC &&
        is_checking(thread->block->machine, CHECK_MEMORY))
        note_malloc(thread, operand_of(thread, 0)->bits, callee->requested_size);
    for (uint32_t i = 0; i < callee->step->operand_count; i++)
        thread->slots.items[caller->first_slot + caller->step->results[i]] = *operand_of(thread, i);
    caller->step++;
    thread->slots.count = callee->first_slot;
    thread->local.size = callee->caller_local_size;
    thread->frames.count--;
}
