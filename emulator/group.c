/* A work-group: sets up its waves as the kernel descriptor asks (AMDGPUUsage, "Initial Kernel
 * Execution State"), and runs them in turn. */
#include "emulator/wave.h"
#include "support/random.h"

#include <stdlib.h>

/* In instructions, after which other waves and other groups get to run. */
enum { TURN = 2000, SLICE = 20000 };

struct group *group_new(struct dispatch *dispatch)
{
    const struct dispatch *d = dispatch;
    size_t wave_scratch = (size_t)d->packet->private_segment_size * d->lanes;
    /* Not cleared, so that the pages of registers that the kernel lacks are never touched. */
    struct group *group = aligned_alloc(_Alignof(struct group),
                                        sizeof *group + d->waves_per_group * sizeof(struct wave));
    if (!group)
        return NULL;
    *group = (struct group){dispatch, .lds = malloc(d->packet->group_segment_size + 1),
                            .scratch = malloc(d->waves_per_group * wave_scratch + 1)};
    if (!group->lds || !group->scratch) {
        group_free(group);
        return NULL;
    }
    for (unsigned i = 0; i < d->waves_per_group; i++) {
        struct wave *w = &group->waves[i];
        memset(w, 0, offsetof(struct wave, s));
        w->group = group;
        w->chip = d->queue->chip;
        w->index = i;
        w->lanes = d->lanes;
        w->scratch = group->scratch + i * wave_scratch;
        if (w->chip->generation == 9)
            memset(w->v[ACCUMULATORS], GARBAGE,
                   min_u64(d->vector_count, ACCUMULATORS) * sizeof w->v[0]);
    }
    return group;
}

void group_free(struct group *group)
{
    free(group->lds);
    free(group->scratch);
    free(group);
}

static void set_up_scalars(struct wave *w)
{
    const struct dispatch *d = w->group->dispatch;
    const uint32_t *id = w->group->id;
    const uint64_t inputs[] = {0,
                               (uintptr_t)d->packet,
                               (uintptr_t)d->queue->descriptor,
                               (uintptr_t)d->packet->kernarg_address,
                               d->queue->read_index,
                               0,
                               d->packet->private_segment_size};
    for (unsigned bit = 0, next = 0; bit < COUNT_OF(inputs); bit++) {
        if (!(d->properties >> bit & 1))
            continue;
        write_scalar(w, next, 64, inputs[bit]);
        if (1 << bit == WANTS_SCRATCH_BUFFER)
            write_scalar(w, next + 2, 64, SCRATCH_DESCRIPTOR);
        next += 1 << bit == WANTS_SCRATCH_BUFFER ? 4 : 2;
    }
    unsigned next = d->resources[1] >> 1 & 31;
    for (unsigned axis = 0; axis < 3 && w->chip->generation < 12; axis++) {
        if (d->resources[1] >> (7 + axis) & 1)
            w->s[next++] = id[axis];
    }
    if (d->resources[1] & 1 && !(w->chip->traits & SETS_UP_SCRATCH))
        w->s[next + (d->resources[1] >> 10 & 1)] = 0; /* the wave's offset in scratch memory */
    if (w->chip->generation >= 12) {                  /* RDNA4 3.5.3.4 */
        w->s[TTMP + 7] = id[2] << 16 | id[1];
        w->s[TTMP + 8] = w->index << 25;
        w->s[TTMP + 9] = id[0];
    }
    w->s[NULL_REGISTER] = w->s[NULL_REGISTER + 1] = 0;
}

static void set_up_ids(struct wave *w, unsigned count)
{
    const uint32_t *size = w->group->size;
    unsigned first = w->index * w->lanes, last_axis = w->group->dispatch->resources[1] >> 11 & 3;
    uint32_t x = first % size[0], y = first / size[0] % size[1], z = first / size[0] / size[1];
    for (unsigned lane = 0; lane < count;) {
        unsigned end = (unsigned)min_u64(count, lane + size[0] - x); /* of the row */
        if (w->chip->traits & PACKS_IDS)
            x |= (last_axis >= 1 ? y << 10 : 0) | (last_axis >= 2 ? z << 20 : 0);
        else {
            for (unsigned i = lane; last_axis >= 1 && i < end; i++)
                w->v[1][i] = y;
            for (unsigned i = lane; last_axis >= 2 && i < end; i++)
                w->v[2][i] = z;
        }
        while (lane < end)
            w->v[0][lane++] = x++;
        x = 0;
        y = y + 1 < size[1] ? y + 1 : 0;
        z += !y;
    }
}

static void set_up_wave(struct wave *w, unsigned item_count)
{
    static const struct instruction start = {.text = ""};
    const struct dispatch *d = w->group->dispatch;
    w->state = RUNNING;
    w->has_left_barrier = false;
    w->pc = d->entry;
    w->inst = &start;
    w->mode = d->resources[0] >> 12 & 0xff;
    w->is_ieee = w->chip->generation < 12 && d->resources[0] >> 23 & 1;
    memcpy(w->arrived, w->issued, sizeof w->arrived);
    memset(w->awaited, 0, sizeof w->awaited);
    memset(w->polled, 0, sizeof w->polled);
    /* The vector registers follow the scalar ones, and one call fills them faster than two. */
    size_t scalars = offsetof(struct wave, s), vectors = offsetof(struct wave, v);
    memset((char *)w + scalars, GARBAGE, vectors - scalars + d->vector_count * sizeof w->v[0]);
    memset(w->scratch, GARBAGE, (size_t)d->packet->private_segment_size * w->lanes);
    set_up_scalars(w);
    unsigned count = (unsigned)min_u64(item_count - w->index * w->lanes, w->lanes);
    write_scalar(w, EXEC, 64, low_mask(count));
    set_up_ids(w, count);
}

void group_start(struct group *group, uint64_t number)
{
    const struct dispatch *d = group->dispatch;
    const hsa_kernel_dispatch_packet_t *packet = d->packet;
    const uint32_t sizes[] = {packet->workgroup_size_x, packet->workgroup_size_y,
                              packet->workgroup_size_z};
    const uint32_t grid[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
    group->random = d->queue->shuffle_seed ^ number << 32;
    unsigned items = 1;
    for (unsigned axis = 0; axis < 3; number /= d->groups[axis++]) {
        group->id[axis] = (uint32_t)(number % d->groups[axis]);
        items *= group->size[axis] =
            (uint32_t)min_u64(sizes[axis], grid[axis] - group->id[axis] * sizes[axis]);
    }
    memset(group->lds, GARBAGE, packet->group_segment_size);
    group->wave_count = (items + d->lanes - 1) / d->lanes;
    for (unsigned i = 0; i < group->wave_count; i++)
        set_up_wave(&group->waves[i], items);
}

static void account(struct wave *w, struct emulator_counts *totals)
{
    struct dispatch *d = w->group->dispatch;
    uint64_t limit = d->queue->instruction_limit;
    if (limit && (d->executed += w->instructions) > limit)
        wave_fault(w, EMULATOR_FAULT_LIMIT, -1, "the limit on instructions was reached");
    totals->instructions += w->instructions;
    totals->waits += w->waits;
    w->instructions = w->waits = 0;
}

/* Shuffled turns spread evenly over the orders of magnitude, so that waves both interleave closely
 * and drift far apart. */
static unsigned draw_turn(struct group *group)
{
    enum { HALVINGS = 11 };
    return group->dispatch->queue->is_shuffled ? TURN >> random_bits(&group->random) % HALVINGS
                                               : TURN;
}

/* Gives a turn to each wave that can run. False if there is none. */
static bool run_round(struct group *group, struct emulator_counts *totals)
{
    bool has_run = false;
    for (struct wave *w = group->waves; w < group->waves + group->wave_count; w++) {
        if (w->state != RUNNING && w->state != YIELDING)
            continue;
        wave_run(w, draw_turn(group));
        account(w, totals);
        has_run = true;
    }
    return has_run;
}

/* For when no wave can run. Those that have ended do not count (RDNA3 5.5). False if none is
 * waiting either. */
static bool open_barrier(struct group *group)
{
    bool is_awaited = false;
    for (struct wave *w = group->waves; w < group->waves + group->wave_count; w++) {
        if (w->state == AT_BARRIER) {
            w->state = RUNNING;
            w->has_left_barrier = !group->dispatch->queue->is_shuffled;
            is_awaited = true;
        }
    }
    return is_awaited;
}

enum progress group_run(struct group *group)
{
    struct hardware_queue *queue = group->dispatch->queue;
    struct emulator_counts totals = {0};
    bool is_alive = true;
    group->is_polling = false;
    group->last_mapping = (struct mapping){0};
    address_space_hold();
    while (is_alive && !group->is_polling && !queue->is_halted &&
           totals.instructions + totals.waits < SLICE)
        is_alive = run_round(group, &totals) || open_barrier(group);
    address_space_release();
    queue->instructions += totals.instructions;
    queue->waits += totals.waits;
    return !is_alive ? PROGRESS_FINISHED : group->is_polling ? PROGRESS_POLLING : PROGRESS_BUSY;
}
