/* What threads learn from each other at barriers, fences and atomics. */
#include "interpreter/machine.h"

/* What the strong writes to one address have passed on. */
struct release {
    struct knowledge *to_all, *to_block;
    uint64_t block;
};

static bool is_on(const struct thread *thread)
{
    return is_checking(thread->block->machine, CHECK_RACES);
}

uint32_t races_thread_number(const struct thread *thread)
{
    return (uint32_t)(thread->block->number << THREAD_BITS | thread->index);
}

/* Adds all that the subject has done so far, and nothing that it does later. */
static void add_past(struct knowledge **into, enum subject subject, const struct thread *thread)
{
    knowledge_add(into, subject, races_thread_number(thread), thread->block->machine->races.now++);
}

static void replace(struct knowledge **old, struct knowledge *new)
{
    knowledge_keep(new);
    knowledge_release(*old);
    *old = new;
}

void races_arrive(struct warp *warp, uint32_t lanes, struct knowledge **gathered)
{
    if (!is_on(warp->lanes))
        return;
    const struct knowledge *previous = NULL;
    bool is_whole = lanes == live_lanes(warp);
    EACH_LANE (lane, lanes) {
        struct thread *thread = &warp->lanes[lane];
        if (thread->races.known != previous)
            knowledge_merge(gathered, thread->races.known);
        previous = thread->races.known;
        if (!is_whole)
            add_past(gathered, SUBJECT_THREAD, thread);
    }
    if (is_whole)
        add_past(gathered, SUBJECT_WARP, warp->lanes);
}

void races_include_block(struct block *block, struct knowledge **gathered)
{
    if (is_on(block->threads))
        add_past(gathered, SUBJECT_BLOCK, block->threads);
}

void races_leave(struct thread *thread, struct knowledge *gathered)
{
    replace(&thread->races.known, gathered);
}

void races_acquire(struct thread *thread, struct knowledge *knowledge)
{
    knowledge_merge(&thread->races.known, knowledge);
}

void races_meet(struct warp *warp, uint32_t lanes)
{
    struct knowledge *gathered = NULL;
    races_arrive(warp, lanes, &gathered);
    EACH_LANE (lane, lanes)
        races_leave(&warp->lanes[lane], gathered);
    knowledge_release(gathered);
}

void races_fence(struct thread *thread, const struct ir_value *fence)
{
    struct race_thread *own = &thread->races;
    if (!is_on(thread))
        return;
    if (fence->attr.order != IR_RELEASE) {
        races_acquire(thread, own->seen);
        replace(&own->seen, NULL);
    }
    if (fence->attr.order == IR_ACQUIRE)
        return;
    replace(&own->fenced[0], own->known);
    add_past(&own->fenced[0], SUBJECT_THREAD, thread);
    if (fence->attr.scope > IR_SCOPE_BLOCK)
        replace(&own->fenced[1], own->fenced[0]);
}

static void observe(struct thread *thread, const struct release *release, enum ir_space space)
{
    const struct ir_value *inst = inst_of(thread);
    enum ir_order order = inst->attr.order;
    /* CUDA's own samples read the results of other blocks after an atomic, without a fence. */
    bool acquires =
        order == IR_ACQUIRE || order >= IR_ACQ_REL || (inst->op == IR_ATOMIC && space == IR_GLOBAL);
    struct knowledge **into = acquires ? &thread->races.known : &thread->races.seen;
    if (inst->op == IR_ATOMIC && !inst->uses && order == IR_RELAXED)
        return;
    knowledge_merge(into, release->to_all);
    if (release->block == thread->block->number)
        knowledge_merge(into, release->to_block);
}

static void pass_on(struct thread *thread, struct release *release)
{
    const struct ir_value *inst = inst_of(thread);
    bool is_wide = inst->attr.scope > IR_SCOPE_BLOCK || inst->attr.flags & IR_VOLATILE;
    if (inst->op == IR_STORE)
        replace(&release->to_all, NULL);
    if (inst->op == IR_STORE || release->block != thread->block->number)
        replace(&release->to_block, NULL);
    release->block = thread->block->number;
    if (inst->attr.order < IR_RELEASE || !is_wide)
        knowledge_merge(&release->to_all, is_wide ? thread->races.fenced[1] : NULL);
    if (inst->attr.order < IR_RELEASE) {
        if (!is_wide || thread->races.fenced[0] != thread->races.fenced[1])
            knowledge_merge(&release->to_block, thread->races.fenced[0]);
        return;
    }
    struct knowledge **into = is_wide ? &release->to_all : &release->to_block;
    knowledge_merge(into, thread->races.known);
    add_past(into, SUBJECT_THREAD, thread);
    if (inst->attr.flags & (IR_ASYNC_COPY | IR_ASYNC_SIGNALLED))
        add_past(into, SUBJECT_COPIES, thread);
}

/* A strong access first learns what it reads, and afterwards passes on what it knows. */
void races_order_access(struct thread *thread, const struct place *place, enum access_effect effect,
                        bool is_before)
{
    struct machine *machine = thread->block->machine;
    const struct ir_value *inst = inst_of(thread);
    uint64_t key[] = {place->address, place->space == IR_SHARED ? thread->block->number + 1 : 0};
    struct release *release = map_get(&machine->races.releases, key, sizeof key);
    if (is_before) {
        if (release && inst->op != IR_STORE)
            observe(thread, release, place->space);
    } else if (effect != ACCESS_READS &&
               (release || inst->attr.order >= IR_RELEASE || thread->races.fenced[0])) {
        if (!release)
            map_insert(machine->arena, &machine->races.releases, key, sizeof key)->value = release =
                ARENA_NEW(machine->arena, struct release);
        pass_on(thread, release);
    }
}

void races_reset_block(struct block *block)
{
    struct machine *machine = block->machine;
    if (!is_on(block->threads))
        return;
    size_t size = (block->shared.size / CELL_BYTES + 1) * sizeof(struct race_cell);
    block->shared_cells = block->shared_cells ? memset(block->shared_cells, 0, size)
                                              : arena_alloc(machine->arena, size);
    replace(&block->cluster_knowledge, NULL);
    for (unsigned i = 0; i < BARRIER_COUNT; i++)
        replace(&block->barriers[i].knowledge, NULL);
    for (uint32_t i = 0; i < machine->thread_count; i++) {
        struct race_thread *own = &block->threads[i].races;
        replace(&own->known, NULL);
        replace(&own->seen, NULL);
        for (unsigned j = 0; j < 2; j++) {
            replace(&own->fenced[j], NULL);
            own->queues[j].pending.count = 0;
        }
    }
}

void races_finish(struct race_checker *checker)
{
    MAP_EACH (entry, &checker->releases) {
        struct release *release = entry->value;
        knowledge_release(release->to_all);
        knowledge_release(release->to_block);
    }
}
