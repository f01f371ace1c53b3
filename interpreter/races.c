/* Each four bytes of memory remember a few of their accesses. Forgetting one can hide a race, but
 * never invents one. */
#include "interpreter/machine.h"

#include <inttypes.h>

enum { PAGE_CELLS = 256 };

static struct race_cell *cell_at(struct thread *thread, enum ir_space space, uint64_t number)
{
    struct machine *machine = thread->block->machine;
    struct race_checker *checker = &machine->races;
    if (space == IR_SHARED)
        return &thread->block->shared_cells[number];
    uint64_t page = number / PAGE_CELLS;
    if (page != checker->last_page) {
        struct map_entry *entry = map_insert(machine->arena, &checker->pages, &page, sizeof page);
        if (!entry->value)
            entry->value = ARENA_ARRAY(machine->arena, struct race_cell, PAGE_CELLS);
        checker->last_page = page;
        checker->last_cells = entry->value;
    }
    return &checker->last_cells[number % PAGE_CELLS];
}

static bool happens_before(const struct thread *thread, const struct race_record *old,
                           const struct race_record *new)
{
    if (old->thread == new->thread && (!old->is_copy || (new->is_copy && old->loc == new->loc)))
        return true;
    return knowledge_covers(thread->races.known, old->thread, old->is_copy, old->time);
}

static bool are_both_strong(const struct race_record *a, const struct race_record *b)
{
    unsigned needed =
        a->thread >> THREAD_BITS == b->thread >> THREAD_BITS ? IR_SCOPE_WARP : IR_SCOPE_DEVICE;
    return a->scope >= needed && b->scope >= needed;
}

static const char *describe(const struct race_record *record)
{
    static const char *const names[2][2] = {{"read", "write"},
                                            {"asynchronous read", "asynchronous write"}};
    return names[record->is_copy][record->writes];
}

static void report_race(struct thread *thread, const struct place *place,
                        const struct race_record *old, const struct race_record *new,
                        bool is_same_value)
{
    const struct machine *machine = thread->block->machine;
    struct finding *finding =
        begin_finding(thread, check_name(is_same_value ? CHECK_SAME_VALUE : CHECK_RACES), old->loc);
    if (!finding)
        return;
    add_remark(finding, machine, new->loc, id_of(thread),
               "race on %s memory at 0x%" PRIx64 "%s: nothing orders this %s after an earlier %s",
               space_name(place->space), place->address, is_same_value ? ", with one value" : "",
               describe(new), describe(old));
    add_remark(finding, machine, old->loc,
               id_at(machine, old->thread >> THREAD_BITS, old->thread & low_mask(THREAD_BITS)),
               "the earlier %s is here", describe(old));
    end_finding(thread, finding);
}

static void check_cell(struct thread *thread, const struct place *place, struct race_cell *cell,
                       struct race_record new, bool is_rewrite)
{
    bool wants_all = is_checking(thread->block->machine, CHECK_SAME_VALUE), repeats_a_write = false;
    for (unsigned i = 0; is_rewrite && i < CELL_RECORDS; i++)
        repeats_a_write |= cell->records[i].writes && cell->records[i].bytes & new.bytes;

    struct race_record *unused = NULL, *last_read = NULL;
    for (struct race_record *old = cell->records; old < cell->records + CELL_RECORDS; old++) {
        bool overlaps = old->bytes & new.bytes;
        if (overlaps && happens_before(thread, old, &new)) {
            /* Whatever races with the old access also races with the new one. */
            if ((new.writes || !old->writes) && new.scope <= old->scope)
                old->bytes &= (uint8_t)~new.bytes;
        } else if (overlaps && (old->writes || new.writes) && !are_both_strong(old, &new)) {
            bool is_same_value = new.writes ? repeats_a_write : old->is_agreed;
            if (wants_all || !is_same_value)
                report_race(thread, place, old, &new, is_same_value);
            if (is_same_value && new.writes && old->writes)
                old->is_agreed = new.is_agreed = true;
        }
        unused = old->bytes ? unused : old;
        last_read = old->writes ? last_read : old;
    }
    *(unused ? unused : last_read ? last_read : &cell->records[CELL_RECORDS - 1]) = new;
}

static struct copy_queue *queue_of(struct thread *thread, const struct ir_value *inst)
{
    return inst->attr.flags & (IR_ASYNC_COPY | IR_ASYNC_BULK)
               ? &thread->races.queues[!(inst->attr.flags & IR_ASYNC_COPY)]
               : NULL;
}

void races_access(struct thread *thread, const struct place *place, unsigned size,
                  enum access_effect effect)
{
    struct machine *machine = thread->block->machine;
    const struct ir_value *inst = inst_of(thread);
    unsigned scope = inst->attr.flags & IR_VOLATILE ? IR_SCOPE_SYSTEM
                     : inst->attr.order == IR_WEAK  ? IR_NO_SCOPE
                                                    : inst->attr.scope;
    struct race_record record = {
        races_thread_number(thread),
        machine->races.now,
        inst->loc,
        .writes = effect != ACCESS_READS,
        .is_copy =
            !scope && inst->attr.flags & (IR_ASYNC_COPY | IR_ASYNC_BULK | IR_ASYNC_SIGNALLED),
        .scope = scope};
    if (scope)
        races_order_access(thread, place, effect, true);
    struct copy_queue *queue = record.is_copy ? queue_of(thread, inst) : NULL;
    uint64_t end = frame_of(thread)->code->service ? 0 : place->address + size;
    for (uint64_t at = place->address; at < end; at += CELL_BYTES - at % CELL_BYTES) {
        struct race_cell *cell = cell_at(thread, place->space, at / CELL_BYTES);
        record.bytes =
            (uint8_t)(low_mask((unsigned)min_u64(end - at, CELL_BYTES)) << at % CELL_BYTES &
                      low_mask(CELL_BYTES));
        check_cell(thread, place, cell, record, effect == ACCESS_REWRITES);
        if (queue)
            VEC_PUSH(machine->arena, &queue->pending,
                     (struct pending_copy){cell, record.time, queue->open_group});
    }
    if (scope)
        races_order_access(thread, place, effect, false);
}

/* A copy that its thread has waited for counts as an access that the thread makes at that moment.
 */
static void complete_copy(struct thread *thread, const struct pending_copy *copy)
{
    for (struct race_record *record = copy->cell->records;
         record < copy->cell->records + CELL_RECORDS; record++) {
        if (record->is_copy && record->thread == races_thread_number(thread) &&
            record->time == copy->time) {
            record->is_copy = false;
            record->time = thread->block->machine->races.now;
        }
    }
}

void races_async(struct thread *thread, const struct ir_value *inst)
{
    struct copy_queue *queue = queue_of(thread, inst);
    thread->block->machine->races.now++;
    queue->open_group += inst->op == IR_ASYNC_COMMIT;
    uint32_t kept = 0;
    for (uint32_t i = 0; inst->op == IR_ASYNC_WAIT && i < queue->pending.count; i++) {
        if (queue->open_group - queue->pending.items[i].group > (uint64_t)inst->attr.imm)
            complete_copy(thread, &queue->pending.items[i]);
        else
            queue->pending.items[kept++] = queue->pending.items[i];
    }
    queue->pending.count = inst->op == IR_ASYNC_WAIT ? kept : queue->pending.count;
}
