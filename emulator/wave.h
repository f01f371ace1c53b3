/* A wavefront, and the work-group and dispatch that it belongs to. */
#pragma once

#include "emulator/instruction.h"
#include "support/softfloat.h"

enum { MOST_LANES = 64 };

/* The high half of the buffer descriptor for scratch memory: swizzled, with the lane added. */
#define SCRATCH_DESCRIPTOR UINT64_C(0x00e00000ffffffff)

struct dispatch {
    struct queue *queue;
    const hsa_kernel_dispatch_packet_t *packet;
    struct executable *executable;
    struct ranges memory;
    const char *kernel;
    uint64_t entry;
    uint32_t resources[2]; /* COMPUTE_PGM_RSRC1 and 2 */
    uint16_t properties;
    unsigned lanes, vector_count;
    uint32_t groups[3];
    _Atomic uint64_t next_group, executed;
};

struct group {
    struct dispatch *dispatch;
    uint32_t id[3], size[3];
    uint8_t *lds;
    const struct range *last_range;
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
    uint32_t mode; /* the MODE register's rounding and denormal fields */
    uint8_t *scratch;
    uint64_t instructions, waits;

    /* A register half is in flight while its number is above the counter's `arrived`. */
    uint32_t issued[COUNTER_COUNT], arrived[COUNTER_COUNT], latest_result[COUNTER_COUNT];
    uint32_t in_flight[2 * (SCALAR_COUNT + VECTOR_COUNT)][COUNTER_COUNT];

    uint32_t s[SCALAR_COUNT];
    uint32_t v[VECTOR_COUNT][MOST_LANES];
};

/* Runs until the wave must stop, or has had its turn. */
void wave_run(struct wave *w);

/* Records the dispatch's first fault, and ends the wave. `lane` may be -1. Gives the record, or
 * NULL. */
struct emulator_fault *wave_fault(struct wave *w, enum emulator_fault_kind kind, int lane,
                                  const char *format, ...) PRINTF_LIKE(4);

/* At most `count` of the counter's operations are still in flight afterwards. */
void wave_wait(struct wave *w, enum counter counter, unsigned count);

static inline uint64_t read_pair(const struct wave *w, unsigned index)
{
    return w->s[index] | (uint64_t)w->s[index + 1] << 32;
}

static inline uint64_t read_mask(const struct wave *w, unsigned index)
{
    return w->lanes == 32 ? w->s[index] : read_pair(w, index);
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

/* Any operand but a vector register, before its modifiers. */
uint64_t read_uniform(const struct wave *w, const struct operand *operand, char type);

/* The wave's rounding and flushing for a format, as softfloat wants them. */
unsigned float_mode_of(const struct wave *w, enum float_format format);

#define EACH_LANE(lane, mask)                                                                     \
    for (uint64_t rest_ = (mask), lane; rest_ && (lane = (uint64_t)__builtin_ctzll(rest_), true); \
         rest_ &= rest_ - 1)
