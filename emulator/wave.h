/* A wavefront, and the work-group and dispatch that it belongs to.
 *
 * Comments cite AMD's "Instruction Set Architecture" reference guides by architecture and section,
 * as in "RDNA3 7.2.4". CDNA2 is the guide of the MI200, and CDNA3 that of the MI300. A name in
 * capitals is that instruction's entry in the chapter "Instructions". */
#pragma once

#include "emulator/address_space.h"
#include "emulator/instruction.h"
#include "support/softfloat.h"

enum { MOST_LANES = 64 };
typedef uint32_t vector_register[MOST_LANES];

/* The high half of the buffer descriptor for scratch memory: swizzled, with the lane added. */
#define SCRATCH_DESCRIPTOR UINT64_C(0x00e00000ffffffff)

/* The kernel descriptor's enable bits. */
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

struct dispatch {
    struct hardware_queue *queue;
    const hsa_kernel_dispatch_packet_t *packet;
    struct executable *executable;
    uint64_t entry;
    uint32_t resources[2]; /* COMPUTE_PGM_RSRC1 and 2 */
    uint16_t properties;
    unsigned lanes, vector_count, waves_per_group;
    uint32_t groups[3];
    _Atomic uint64_t executed; /* counted only under a limit */
};

enum wave_state { RUNNING, YIELDING, AT_BARRIER, ENDED };

struct wave {
    struct group *group;
    const struct chip *chip;
    unsigned index, lanes;
    enum wave_state state;
    uint64_t pc; /* of the next instruction */
    const struct instruction *inst;
    bool scc, is_ieee;
    bool has_left_barrier; /* and has not come to a store to LDS since */
    uint32_t mode;         /* the MODE register's rounding and denormal fields */
    uint8_t *scratch;
    uint64_t instructions, waits;
    uint64_t polled[4]; /* see wave_note_poll */

    /* A register half is in flight while its number is above the counter's `arrived`. */
    uint32_t issued[COUNTER_COUNT], arrived[COUNTER_COUNT], latest_result[COUNTER_COUNT];
    uint64_t awaited[COUNTER_COUNT]; /* a footprint that covers all that is in flight */
    uint32_t in_flight[2 * (SCALAR_COUNT + VECTOR_COUNT)][COUNTER_COUNT];

    uint32_t s[SCALAR_COUNT];
    _Alignas(64) vector_register v[VECTOR_COUNT];
};

struct group {
    struct dispatch *dispatch;
    struct group *next; /* in its worker's lists */
    uint32_t id[3], size[3];
    unsigned wave_count;
    bool is_polling;
    uint64_t random; /* where the queue is shuffled */
    uint8_t *lds, *scratch;
    struct mapping last_mapping; /* forgotten whenever the address space is released */
    struct wave waves[];
};

enum progress { PROGRESS_FINISHED, PROGRESS_BUSY, PROGRESS_POLLING };

/* NULL if memory ran out. A group that has finished may be started again, as another. */
struct group *group_new(struct dispatch *dispatch);
void group_free(struct group *group);
void group_start(struct group *group, uint64_t number);

/* Runs the group's waves in turn, for a short while. */
enum progress group_run(struct group *group);

/* Runs all groups of the dispatch. */
void schedule_groups(struct dispatch *dispatch);

/* Runs until the wave must stop, or has had its turn of so many instructions. */
void wave_run(struct wave *w, unsigned turn);

/* Records the dispatch's first fault, and ends the wave. `lane` may be -1. Gives the record, or
 * NULL. */
struct emulator_fault *wave_fault(struct wave *w, enum emulator_fault_kind kind, int lane,
                                  const char *format, ...) PRINTF_LIKE(4);

/* Tells of an atomic, or of a load that passes the caches, in global memory. One that finds the
 * same value in the same place again is polling, and ends the group's turn. */
void wave_note_poll(struct wave *w, const void *place, uint32_t value);

/* At most `count` of the counter's operations are still in flight afterwards. */
void wave_wait(struct wave *w, enum counter counter, unsigned count);

static inline uint64_t read_pair(const struct wave *w, unsigned index)
{
    return w->s[index] | (uint64_t)w->s[index + 1] << 32;
}

/* A wave of 32 lanes ignores a mask's upper half (RDNA3 3.2.2 and 3.4.6). */
static inline uint64_t read_mask(const struct wave *w, unsigned index)
{
    return w->lanes == 32 ? w->s[index] : read_pair(w, index);
}

/* Some lane must be active. */
static inline unsigned first_lane(const struct wave *w)
{
    return (unsigned)__builtin_ctzll(read_mask(w, EXEC));
}

static inline void write_scalar(struct wave *w, unsigned index, unsigned bits, uint64_t value)
{
    if (index == NULL_REGISTER)
        return;
    w->s[index] = (uint32_t)value;
    if (bits == 64)
        w->s[index + 1] = (uint32_t)(value >> 32);
}

/* The types of operands are letters: h, b and q for 16, 32 and 64 bits, Q for a signed 64, and H, F
 * and D for floats of those sizes. */
static inline unsigned type_bits(char type)
{
    return type == 'h' || type == 'H' ? 16 : type == 'q' || type == 'Q' || type == 'D' ? 64 : 32;
}

static inline enum float_format type_format(char type)
{
    return type_bits(type) == 16 ? FLOAT_F16 : type_bits(type) == 32 ? FLOAT_F32 : FLOAT_F64;
}

/* Any operand but a vector register, before its modifiers. A literal widens to 64 bits as RDNA3
 * 7.2.2.2 says. */
static inline uint64_t read_uniform(const struct wave *w, const struct operand *operand, char type)
{
    unsigned bits = type_bits(type);
    if (operand->kind == OPERAND_SCALAR)
        return bits == 64 ? read_pair(w, operand->index) : w->s[operand->index];
    if (operand->kind == OPERAND_SCC)
        return w->scc;
    if (operand->kind == OPERAND_REAL && bits < 64)
        return bits == 32 ? operand->as_f32 : operand->as_f16;
    if (bits < 64)
        return (uint32_t)operand->value;
    if (operand->kind == OPERAND_LITERAL && operand->value <= UINT32_MAX && type != 'q')
        return type == 'D' ? operand->value << 32 : (uint64_t)(int32_t)operand->value;
    return operand->value;
}

/* The wave's rounding and flushing for a format, as softfloat wants them (RDNA3 7.2.4). */
static inline unsigned float_mode_of(const struct wave *w, enum float_format format)
{
    unsigned fields = w->mode >> (format == FLOAT_F32 ? 0 : 2);
    return (fields & 3) | (fields & 16 ? 0 : FLOAT_FLUSH_INPUTS) |
           (fields & 32 ? 0 : FLOAT_FLUSH_RESULT);
}

#define EACH_LANE(lane, mask)                                                                     \
    for (uint64_t rest_ = (mask), lane; rest_ && (lane = (uint64_t)__builtin_ctzll(rest_), true); \
         rest_ &= rest_ - 1)
