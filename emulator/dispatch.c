/* Checks a dispatch packet, sets up its waves as the kernel descriptor asks (AMDGPUUsage, "Initial
 * Kernel Execution State"), and runs its work-groups on all cores. */
#include "emulator/wave.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

enum { GARBAGE = 0xcd, MOST_WORKERS = 256 };

enum property {
    WANTS_SCRATCH_BUFFER = 1 << 0,
    WANTS_PACKET = 1 << 1,
    WANTS_QUEUE = 1 << 2,
    WANTS_ARGUMENTS = 1 << 3,
    WANTS_DISPATCH_ID = 1 << 4,
    WANTS_FLAT_SCRATCH = 1 << 5,
    WANTS_SCRATCH_SIZE = 1 << 6,
    WANTS_WAVE32 = 1 << 10,
};

struct descriptor {
    uint32_t group_size, private_size, argument_size, reserved0;
    int64_t entry_offset;
    uint32_t reserved1[6], resources[2];
    uint16_t properties, preloaded_arguments;
    uint32_t reserved2;
};

static void set_up_scalars(struct wave *w)
{
    const struct dispatch *d = w->group->dispatch;
    const uint32_t *id = w->group->id;
    const uint64_t inputs[] = {0,
                               (uintptr_t)d->packet,
                               (uintptr_t)d->queue,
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
    if (w->chip->generation >= 12) {
        w->s[TTMP + 7] = id[2] << 16 | id[1];
        w->s[TTMP + 8] = w->index << 25;
        w->s[TTMP + 9] = id[0];
    }
    w->s[NULL_REGISTER] = w->s[NULL_REGISTER + 1] = 0;
}

static void set_up_wave(struct wave *w, unsigned item_count)
{
    static const struct instruction start = {.text = ""};
    const struct dispatch *d = w->group->dispatch;
    const uint32_t *size = w->group->size;
    w->state = RUNNING;
    w->pc = d->entry;
    w->inst = &start;
    w->mode = d->resources[0] >> 12 & 0xff;
    w->is_ieee = w->chip->generation < 12 && d->resources[0] >> 23 & 1;
    memcpy(w->arrived, w->issued, sizeof w->arrived);
    memset(w->s, GARBAGE, sizeof w->s);
    memset(w->v, GARBAGE, d->vector_count * sizeof w->v[0]);
    memset(w->scratch, GARBAGE, (size_t)d->packet->private_segment_size * w->lanes);
    set_up_scalars(w);

    unsigned first = w->index * w->lanes, axes = (d->resources[1] >> 11 & 3) + 1;
    write_scalar(w, EXEC, 64, low_mask((unsigned)min_u64(item_count - first, w->lanes)));
    EACH_LANE (lane, read_mask(w, EXEC)) {
        uint32_t item = first + (uint32_t)lane,
                 ids[] = {item % size[0], item / size[0] % size[1], item / size[0] / size[1]};
        w->v[0][lane] = 0;
        for (unsigned axis = 0; axis < axes && axis < 3; axis++) {
            if (w->chip->traits & PACKS_IDS)
                w->v[0][lane] |= ids[axis] << 10 * axis;
            else
                w->v[axis][lane] = ids[axis];
        }
    }
}

static void account(struct wave *w)
{
    struct dispatch *d = w->group->dispatch;
    d->queue->instructions += w->instructions;
    d->queue->waits += w->waits;
    if (d->queue->instruction_limit &&
        (d->executed += w->instructions) > d->queue->instruction_limit)
        wave_fault(w, EMULATOR_FAULT_LIMIT, -1, "the limit on instructions was reached");
    w->instructions = w->waits = 0;
}

/* A barrier opens when no wave of the group can run. */
static void run_waves(struct wave *waves, unsigned count, const struct queue *queue)
{
    for (bool is_alive = true; is_alive && !queue->has_faulted;) {
        bool has_run = false;
        for (struct wave *w = waves; w < waves + count; w++) {
            if (w->state > YIELDING)
                continue;
            wave_run(w);
            account(w);
            has_run = true;
        }
        is_alive = has_run;
        for (struct wave *w = waves; !has_run && w < waves + count; w++) {
            is_alive |= w->state == AT_BARRIER;
            w->state = w->state == AT_BARRIER ? RUNNING : w->state;
        }
    }
}

static bool refuse(struct queue *queue, const char *reason)
{
    if (!atomic_exchange(&queue->has_faulted, true))
        snprintf(queue->fault.reason, sizeof queue->fault.reason, "%s", reason);
    return false;
}

static void run_group(struct group *group, struct wave *waves, uint64_t number)
{
    const struct dispatch *d = group->dispatch;
    const hsa_kernel_dispatch_packet_t *packet = d->packet;
    const uint32_t sizes[] = {packet->workgroup_size_x, packet->workgroup_size_y,
                              packet->workgroup_size_z};
    const uint32_t grid[] = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z};
    unsigned items = 1;
    for (unsigned axis = 0; axis < 3; number /= d->groups[axis++]) {
        group->id[axis] = (uint32_t)(number % d->groups[axis]);
        items *= group->size[axis] =
            (uint32_t)min_u64(sizes[axis], grid[axis] - group->id[axis] * sizes[axis]);
    }
    memset(group->lds, GARBAGE, packet->group_segment_size);
    unsigned count = (items + d->lanes - 1) / d->lanes;
    for (unsigned i = 0; i < count; i++)
        set_up_wave(&waves[i], items);
    run_waves(waves, count, d->queue);
}

static uint64_t group_count(const struct dispatch *d)
{
    return (uint64_t)d->groups[0] * d->groups[1] * d->groups[2];
}

static unsigned group_size(const hsa_kernel_dispatch_packet_t *packet)
{
    return (unsigned)min_u64((uint64_t)packet->workgroup_size_x * packet->workgroup_size_y *
                                 packet->workgroup_size_z,
                             UINT32_MAX);
}

static void *work(void *context)
{
    struct dispatch *d = context;
    size_t count = (group_size(d->packet) + d->lanes - 1) / d->lanes,
           scratch_size = (size_t)d->packet->private_segment_size * d->lanes;
    struct group group = {d, .lds = malloc(d->packet->group_segment_size + 1)};
    struct wave *waves = calloc(count, sizeof *waves);
    uint8_t *scratch = malloc(count * scratch_size + 1);
    if (!group.lds || !waves || !scratch)
        refuse(d->queue, "out of memory");
    for (unsigned i = 0; !d->queue->has_faulted && i < count; i++) {
        struct wave *w = &waves[i];
        w->group = &group;
        w->chip = d->queue->chip;
        w->index = i;
        w->lanes = d->lanes;
        w->scratch = scratch + i * scratch_size;
    }
    for (uint64_t number; !d->queue->has_faulted && (number = d->next_group++) < group_count(d);)
        run_group(&group, waves, number);
    free(group.lds);
    free(waves);
    free(scratch);
    return NULL;
}

static const char *fault_of_packet(const struct dispatch *d, const struct descriptor *descriptor)
{
    const hsa_kernel_dispatch_packet_t *packet = d->packet;
    const struct chip *chip = d->queue->chip;
    uint32_t most_scratch = chip->generation >= 12 ? 2 << 20 : (8 << 20) / d->lanes;
    if (!group_size(packet) || group_size(packet) > 1024 || !packet->grid_size_x ||
        !packet->grid_size_y || !packet->grid_size_z || !(packet->setup & 3))
        return "the packet has an invalid grid or work-group size";
    if (packet->group_segment_size < descriptor->group_size ||
        packet->group_segment_size > chip->lds_size)
        return "the packet asks for too little or too much LDS";
    if (packet->private_segment_size < descriptor->private_size ||
        packet->private_segment_size > most_scratch)
        return "the packet asks for too little or too much scratch memory";
    uintptr_t arguments = (uintptr_t)packet->kernarg_address;
    if (arguments % 16 ||
        (descriptor->argument_size &&
         !range_holds(ranges_below(&d->memory, arguments), arguments, descriptor->argument_size)))
        return "the kernel's arguments are misaligned or not in an allocation";
    if (descriptor->preloaded_arguments || (chip->generation >= 10) != (d->lanes == 32))
        return "the emulator has neither preloaded arguments nor wave64 on RDNA";
    return NULL;
}

static bool prepare(struct dispatch *d)
{
    const hsa_kernel_dispatch_packet_t *packet = d->packet;
    const struct range *code = ranges_below(&d->memory, packet->kernel_object);
    struct descriptor descriptor;
    if ((packet->header & 0xff) != HSA_PACKET_TYPE_KERNEL_DISPATCH)
        return refuse(d->queue, "the packet is not a kernel dispatch");
    if (!range_holds(code, packet->kernel_object, sizeof descriptor) ||
        !(d->executable = code->owner) || d->executable->chip != d->queue->chip ||
        packet->kernel_object % 64)
        return refuse(d->queue, "the packet names no kernel descriptor");
    memcpy(&descriptor, (const void *)(uintptr_t)packet->kernel_object, sizeof descriptor);
    MAP_EACH (entry, &d->executable->symbols) {
        if (((const struct symbol *)entry->value)->address == packet->kernel_object)
            d->kernel = entry->key;
    }
    d->entry = packet->kernel_object + (uint64_t)descriptor.entry_offset;
    memcpy(d->resources, descriptor.resources, sizeof d->resources);
    d->properties = descriptor.properties;
    d->lanes = descriptor.properties & WANTS_WAVE32 ? 32 : 64;
    d->vector_count = ((d->resources[0] & 63) + 1) *
                      (d->lanes == 32 || d->queue->chip->traits & UNIFIES_REGISTERS ? 8 : 4);
    const char *fault = fault_of_packet(d, &descriptor);
    if (fault)
        return refuse(d->queue, fault);
    d->groups[0] = (packet->grid_size_x - 1) / packet->workgroup_size_x + 1;
    d->groups[1] = (packet->grid_size_y - 1) / packet->workgroup_size_y + 1;
    d->groups[2] = (packet->grid_size_z - 1) / packet->workgroup_size_z + 1;
    return true;
}

bool dispatch_packet(struct queue *queue, const hsa_kernel_dispatch_packet_t *packet)
{
    struct dispatch d = {queue, packet, .kernel = ""};
    if (!shared_ranges_copy(&emulator_memory, &d.memory))
        return refuse(queue, "out of memory");
    if (prepare(&d)) {
        cpu_set_t cores;
        uint64_t wanted =
            sched_getaffinity(0, sizeof cores, &cores) ? 1 : (uint64_t)CPU_COUNT(&cores);
        pthread_t helpers[MOST_WORKERS];
        unsigned count = 0;
        while (count + 1 < min_u64(min_u64(wanted, MOST_WORKERS), group_count(&d)) &&
               !pthread_create(&helpers[count], NULL, work, &d))
            count++;
        work(&d);
        while (count)
            pthread_join(helpers[--count], NULL);
    }
    ranges_free(&d.memory);
    return !queue->has_faulted;
}
