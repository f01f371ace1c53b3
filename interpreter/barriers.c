/* The barriers of a block. */
#include "interpreter/machine.h"

static bool is_barrier(enum ir_op op)
{
    return op == IR_BARRIER || op == IR_BARRIER_ARRIVE || op == IR_BARRIER_COUNT;
}

bool arrive_at_barrier(struct warp *warp)
{
    uint32_t live = live_lanes(warp);
    if (!live || live != lanes_in_state(warp, THREAD_MEETING))
        return false;
    struct thread *first = &warp->lanes[__builtin_ctz(live)];
    EACH_LANE (lane, live) {
        const struct thread *thread = &warp->lanes[lane];
        if (!is_barrier(inst_of(thread)->op) ||
            operand_of(thread, 0)->bits != operand_of(first, 0)->bits)
            return false;
    }

    struct barrier *barrier = &first->block->barriers[operand_of(first, 0)->bits];
    check_alignment(warp, live);
    races_arrive(warp, live, &barrier->knowledge);
    barrier->arrived_warps |= UINT32_C(1) << first->index / WARP_SIZE;
    barrier->arrivals += WARP_SIZE;
    barrier->expected = (uint32_t)operand_of(first, 1)->bits;
    EACH_LANE (lane, live) {
        struct thread *thread = &warp->lanes[lane];
        thread->state = THREAD_AT_BARRIER;
        if (inst_of(thread)->op == IR_BARRIER_COUNT) {
            require_defined(thread, operand_of(thread, 2), "the barrier's count");
            barrier->true_count += (uint32_t)operand_of(thread, 2)->bits;
        } else if (inst_of(thread)->op == IR_BARRIER_ARRIVE) {
            resume(thread, (struct slot){0});
        }
    }
    settle_barriers(first->block);
    return true;
}

static void open_barrier(struct block *block, unsigned id, bool has_all)
{
    struct barrier *barrier = &block->barriers[id];
    if (has_all)
        races_include_block(block, &barrier->knowledge);
    for (uint32_t i = 0; i < block->machine->thread_count; i++) {
        struct thread *thread = &block->threads[i];
        if (thread->state == THREAD_AT_BARRIER && operand_of(thread, 0)->bits == id) {
            races_leave(thread, barrier->knowledge);
            resume(thread, (struct slot){barrier->true_count});
        }
    }
    knowledge_release(barrier->knowledge);
    *barrier = (struct barrier){0};
}

void arrive_at_cluster(struct thread *thread)
{
    thread->cluster_arrivals++;
    races_arrive(&thread->block->warps[thread->index / WARP_SIZE],
                 UINT32_C(1) << thread->index % WARP_SIZE, &thread->block->cluster_knowledge);
}

static bool settle_cluster(struct block *block)
{
    struct thread *end = block->threads + block->machine->thread_count;
    uint32_t completed = UINT32_MAX;
    for (const struct thread *thread = block->threads; thread < end && completed; thread++) {
        if (thread->state != THREAD_EXITED)
            completed = (uint32_t)min_u64(completed, thread->cluster_arrivals);
    }
    bool has_opened = false;
    for (struct thread *thread = block->threads; completed && thread < end; thread++) {
        if (thread->state == THREAD_MEETING && inst_of(thread)->op == IR_CLUSTER_WAIT &&
            thread->cluster_waits < completed) {
            thread->cluster_waits++;
            races_acquire(thread, block->cluster_knowledge);
            resume(thread, (struct slot){0});
            has_opened = true;
        }
    }
    return has_opened;
}

bool settle_barriers(struct block *block)
{
    bool has_opened = settle_cluster(block);
    for (unsigned id = 0; id < BARRIER_COUNT; id++) {
        const struct barrier *barrier = &block->barriers[id];
        if (!barrier->arrivals)
            continue;
        uint32_t waiting = 0;
        bool has_all = true;
        for (uint32_t i = 0; i < block->machine->warp_count; i++) {
            const struct warp *warp = &block->warps[i];
            has_all = has_all && (barrier->arrived_warps >> i & 1 || !live_lanes(warp));
            waiting += has_all && (!live_lanes(warp) || lanes_in_state(warp, THREAD_AT_BARRIER));
        }
        if (barrier->expected ? barrier->arrivals >= barrier->expected : has_all) {
            open_barrier(block, id, waiting == block->machine->warp_count);
            has_opened = true;
        }
    }
    return has_opened;
}
