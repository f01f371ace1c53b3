/* Steps a wave, and checks that it waits for each result before it touches the register.
 *
 * Operations of one kind complete in order, except for scalar loads, and those of different kinds
 * in any order (RDNA3 5.6, CDNA3 4.4). So each kind numbers its operations as they are issued, and
 * each half of a register keeps the number of the one that writes it. Only a wait makes any of them
 * count as arrived, so a missing wait is found however the timing would have been. */
#include "emulator/wave.h"

#include <stdio.h>

static const char *kernel_name(const struct dispatch *dispatch)
{
    MAP_EACH (entry, &dispatch->executable->symbols) {
        if (((const struct symbol *)entry->value)->address == dispatch->packet->kernel_object)
            return entry->key;
    }
    return "";
}

struct emulator_fault *wave_fault(struct wave *w, enum emulator_fault_kind kind, int lane,
                                  const char *format, ...)
{
    const struct group *group = w->group;
    struct dispatch *dispatch = group->dispatch;
    w->state = ENDED;
    if (atomic_exchange(&dispatch->queue->is_halted, true))
        return NULL;
    struct emulator_fault *fault = &dispatch->queue->fault;
    unsigned item = w->index * w->lanes + (unsigned)lane;
    *fault = (struct emulator_fault){
        kind,
        .has_instruction = true,
        .instruction_address = w->pc - w->inst->size - dispatch->executable->base,
        .group = {group->id[0], group->id[1], group->id[2]},
        .wave = w->index,
        .has_lane = lane >= 0,
        .lane = (uint32_t)lane,
        .work_item = {item % group->size[0], item / group->size[0] % group->size[1],
                      item / group->size[0] / group->size[1]},
    };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->reason, sizeof fault->reason, format, arguments);
    va_end(arguments);
    snprintf(fault->kernel, sizeof fault->kernel, "%s", kernel_name(dispatch));
    snprintf(fault->instruction, sizeof fault->instruction, "%s", w->inst->text);
    dispatch->queue->has_faulted = true;
    return fault;
}

void wave_note_poll(struct wave *w, const void *place, uint32_t value)
{
    uint64_t seen = (uintptr_t)place ^ (uint64_t)value << 32 ^ w->pc << 16;
    for (size_t i = 0; i < COUNT_OF(w->polled); i++) {
        if (w->polled[i] == seen) {
            w->state = YIELDING;
            w->group->is_polling = true;
            return;
        }
    }
    memmove(w->polled + 1, w->polled, sizeof w->polled - sizeof *w->polled);
    w->polled[0] = seen;
}

void wave_wait(struct wave *w, enum counter counter, unsigned count)
{
    /* Only a wait for all scalar loads says which have arrived (RDNA3 8.2). */
    if (w->issued[counter] - w->arrived[counter] > count &&
        !(counter == COUNT_SCALAR_MEMORY && count))
        w->arrived[counter] = w->issued[counter] - count;
    if (w->latest_result[counter] <= w->arrived[counter])
        w->awaited[counter] = 0;
    /* Messages share the hardware's counter with scalar loads, but return in order. */
    if (counter == COUNT_SCALAR_MEMORY)
        wave_wait(w, COUNT_MESSAGE, count);
}

struct halves {
    unsigned first, end;
};

static struct halves halves_of(const struct operand *operand)
{
    if ((operand->kind != OPERAND_SCALAR && operand->kind != OPERAND_VECTOR) ||
        (operand->kind == OPERAND_SCALAR && operand->index == NULL_REGISTER))
        return (struct halves){0, 0};
    unsigned first = 2 * (operand->index + (operand->kind == OPERAND_VECTOR ? SCALAR_COUNT : 0));
    return (struct halves){first + (operand->half == HIGH_HALF),
                           first + 2 * operand->count - (operand->half == LOW_HALF)};
}

static void check_waits(struct wave *w, const struct instruction *inst, enum counter counter)
{
    static const char *const sources[] = {"vector memory", "LDS", "scalar memory", "a message"};
    /* A load may overwrite the result of an earlier one that is certain to arrive first. A flat
     * one may not, since it counts as two kinds (RDNA4 5.7.1.3). */
    bool is_ordered =
        inst->has_result && inst->counters == 1 << counter && counter != COUNT_SCALAR_MEMORY;
    for (unsigned i = is_ordered; i < inst->operand_count; i++) {
        struct halves halves = halves_of(&inst->operands[i]);
        for (unsigned half = halves.first; half < halves.end; half++) {
            if (w->in_flight[half][counter] <= w->arrived[counter])
                continue;
            unsigned index = half / 2;
            wave_fault(w, EMULATOR_FAULT_MISSING_WAIT, -1,
                       "missing wait: %c%u is used before its load from %s has been waited for",
                       index < SCALAR_COUNT                  ? 's'
                       : index < SCALAR_COUNT + ACCUMULATORS ? 'v'
                                                             : 'a',
                       index < SCALAR_COUNT ? index : (index - SCALAR_COUNT) % ACCUMULATORS,
                       sources[counter]);
            return;
        }
    }
    if (inst->partner)
        check_waits(w, inst->partner, counter);
}

static void issue(struct wave *w, const struct instruction *inst, enum counter counter)
{
    w->issued[counter]++;
    if (!inst->has_result)
        return;
    w->latest_result[counter] = w->issued[counter];
    w->awaited[counter] |= register_footprint(&inst->operands[0]);
    struct halves halves = halves_of(&inst->operands[0]);
    for (unsigned half = halves.first; half < halves.end; half++)
        w->in_flight[half][counter] = w->issued[counter];
}

/* Faults if the instruction may not run now. */
static void check(struct wave *w, const struct instruction *inst)
{
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++) {
        if (w->awaited[counter] & inst->footprint)
            check_waits(w, inst, counter);
    }
    if (inst->fault)
        wave_fault(w, EMULATOR_FAULT_INSTRUCTION, -1, "%s", inst->fault);
    else if (inst->vector_count > w->group->dispatch->vector_count)
        wave_fault(w, EMULATOR_FAULT_INSTRUCTION, -1,
                   "v%u is beyond the %u registers that the kernel descriptor asks for",
                   inst->vector_count - 1, w->group->dispatch->vector_count);
}

static void step(struct wave *w, const struct instruction *inst, unsigned vector_count)
{
    w->inst = inst;
    w->pc += inst->size;
    uint64_t awaited = 0;
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
        awaited |= w->awaited[counter];
    if (awaited & inst->footprint || inst->fault || inst->vector_count > vector_count) {
        check(w, inst);
        if (w->state != RUNNING)
            return;
    }
    inst->execute(w, inst);
    for (unsigned counters = inst->counters; counters; counters &= counters - 1)
        issue(w, inst, __builtin_ctz(counters));
}

static bool is_in_code(const struct executable *code, uint64_t address)
{
    return address >= code->code_start && address + 4 <= code->code_end && address % 4 == 0;
}

/* NULL if there is none, or if no wave has come there yet. */
static const struct instruction *find_decoded(const struct executable *code, uint64_t address)
{
    return is_in_code(code, address)
               ? atomic_load_explicit(&code->decoded[(address - code->code_start) / 4],
                                      memory_order_acquire)
               : NULL;
}

/* NULL if there is none, or if memory ran out. */
static const struct instruction *fetch(struct executable *code, uint64_t address)
{
    const struct instruction *inst = find_decoded(code, address);
    return inst || !is_in_code(code, address) ? inst : decode(code, address);
}

void wave_run(struct wave *w, unsigned turn)
{
    struct executable *code = w->group->dispatch->executable;
    unsigned vector_count = w->group->dispatch->vector_count;
    w->state = RUNNING;
    unsigned steps = 0, waits = 0;
    for (const struct instruction *next = NULL; steps < turn && w->state == RUNNING; steps++) {
        const struct instruction *inst = next ? next : fetch(code, w->pc);
        if (!inst) {
            if (is_in_code(code, w->pc))
                wave_fault(w, EMULATOR_FAULT_HOST_MEMORY, -1, "the emulator is out of memory");
            else
                wave_fault(w, EMULATOR_FAULT_INSTRUCTION, -1, "execution left the code");
            break;
        }
        /* Real waves leave a barrier together, and programs count on all having read LDS before one
         * of them overwrites it. So the others get their turn first. */
        if (inst->stores_to_lds && w->has_left_barrier) {
            w->has_left_barrier = false;
            break;
        }
        waits += inst->is_wait;
        /* Looked up early, so that the host does it while this one runs. */
        uint64_t following = w->pc + inst->size;
        next = find_decoded(code, following);
        step(w, inst, vector_count);
        if (w->pc != following)
            next = NULL;
    }
    w->instructions += steps - waits;
    w->waits += waits;
}
