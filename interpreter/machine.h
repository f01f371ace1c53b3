/* The state of a running launch, and what the interpreter's files offer each other. */
#pragma once

#include "interpreter/code.h"
#include "interpreter/races.h"

enum { WARP_SIZE = 32, BARRIER_COUNT = 16, CACHED_REGIONS = 8 };

/* Generic addresses of the other spaces lie above all of the host's. */
#define WINDOW_SHIFT 56
static inline uint64_t window_of(enum ir_space space)
{
    return space >= IR_SHARED ? (uint64_t)space << WINDOW_SHIFT : 0;
}

/* Shared or local memory. */
struct store {
    uint8_t *bytes, *undefined;
    uint32_t size, capacity;
};

struct frame {
    const struct code *code;
    const struct step *step;          /* the next to run; in a caller's frame, the call */
    const struct ir_value *statement; /* the last STATEMENT that it reached */
    uint32_t first_slot;
    uint32_t local_start, caller_local_size;
    uint64_t requested_size; /* in malloc */
};

enum thread_state {
    THREAD_READY,
    THREAD_CONVERGING, /* lets the other lanes catch up, if they can */
    THREAD_MEETING,    /* waits for lanes of its warp */
    THREAD_AT_BARRIER, /* its warp has arrived */
    THREAD_EXITED,
};

struct thread {
    struct block *block;
    uint32_t index; /* in the block */
    enum thread_state state;
    bool may_pass; /* the step at which it last stopped */
    uint32_t cluster_arrivals, cluster_waits;
    VEC(struct frame) frames;
    VEC(struct slot) slots;
    struct store local;
    struct race_thread races;
};

struct warp {
    struct thread *lanes;
    uint32_t lane_count;
    uint32_t patience; /* turns in which lanes polled while others were converging */
};

struct barrier {
    uint32_t arrived_warps; /* a bit for each */
    uint32_t arrivals, expected, true_count;
    struct knowledge *knowledge;
};

struct block {
    struct machine *machine;
    uint32_t id[3];
    uint64_t number;
    struct thread *threads;
    struct warp *warps;
    struct barrier barriers[BARRIER_COUNT];
    struct knowledge *cluster_knowledge;
    struct store shared;
    struct race_cell *shared_cells;
    uint32_t idle_rounds;
};

struct machine {
    struct arena *arena, *result_arena;
    struct heap *heap;
    const struct code *kernel;
    const struct interpreter_launch *launch;
    struct observer observer;
    struct interpreter_result result;
    uint32_t thread_count, warp_count; /* of a block */
    uint8_t *arguments;
    struct range regions[CACHED_REGIONS];
    unsigned next_region;
    VEC(struct slot) moved;
    uint64_t slept, store_count, poll_count, bad_access_count;
    struct map findings; /* by kind and place */
    struct race_checker races;
};

static inline bool is_checking(const struct machine *machine, enum check check)
{
    return machine->launch->checks >> check & 1;
}

static inline struct frame *frame_of(const struct thread *thread)
{
    return &VEC_LAST(&thread->frames);
}

static inline struct slot *slots_of(const struct thread *thread)
{
    return thread->slots.items + frame_of(thread)->first_slot;
}

static inline struct slot *operand_of(const struct thread *thread, unsigned index)
{
    return &slots_of(thread)[frame_of(thread)->step->operands[index]];
}

static inline const struct ir_value *inst_of(const struct thread *thread)
{
    return frame_of(thread)->step->inst;
}

/* execute.c: runs the thread until it waits, ends or has had its turn. */
void execute(struct thread *thread);

/* frames.c */
void enter_kernel(struct thread *thread);
void enter_function(struct thread *thread);
void leave_function(struct thread *thread);
void end_thread(struct thread *thread);
uint32_t push_local(struct thread *thread, uint64_t size, uint32_t align);

/* access.c: a load, store or atomic. */
void access_memory(struct thread *thread);

/* places.c */
struct place {
    enum ir_space space;
    uint64_t address;           /* in that space */
    uint8_t *bytes, *undefined; /* the latter is NULL where all counts as written */
};

/* Turns a generic address into one of the space that it lies in. */
struct place place_at(enum ir_space space, uint64_t address);
/* Fills in the pointers. Returns NULL, or what is wrong with such an access. */
const char *reach_place(const struct thread *thread, struct place *place, unsigned size,
                        bool writes);
const char *space_name(enum ir_space space);
void note_malloc(struct thread *thread, uint64_t address, uint64_t size);
bool note_free(struct thread *thread, uint64_t address);

/* meetings.c and barriers.c: each lets waiting threads go on, and says whether any does. */
bool settle_warp(struct warp *warp);
bool arrive_at_barrier(struct warp *warp);
bool settle_barriers(struct block *block);
void arrive_at_cluster(struct thread *thread);
void resume(struct thread *thread, struct slot result);
void check_alignment(const struct warp *warp, uint32_t lanes);

/* undefined.c */
struct slot undefined_result(const struct step *step, const struct slot *slots);
uint64_t undefined_by_atomic(enum ir_kind kind, const struct slot *old, const struct slot *operand);
void require_defined(struct thread *thread, const struct slot *value, const char *use);

/* findings.c. A finding that repeats an earlier one is only counted, and gives NULL. */
const char *check_name(enum check check);
struct finding *begin_finding(const struct thread *thread, const char *kind, source_loc other_loc);
void add_remark(struct finding *finding, const struct machine *machine, source_loc loc,
                struct thread_id who, const char *format, ...) PRINTF_LIKE(5);
void end_finding(const struct thread *thread, const struct finding *finding);
void report(const struct thread *thread, const char *kind, const char *format, ...) PRINTF_LIKE(3);
void report_deadlock(struct block *block);
source_loc loc_of(const struct thread *thread);
struct thread_id id_at(const struct machine *machine, uint64_t block_number, uint32_t index);
struct thread_id id_of(const struct thread *thread);

#define EACH_LANE(lane, mask)                                                                   \
    for (uint32_t lane, rest_ = (mask); rest_ && (lane = (uint32_t)__builtin_ctz(rest_), true); \
         rest_ &= rest_ - 1)

static inline uint32_t lanes_in_state(const struct warp *warp, enum thread_state state)
{
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < warp->lane_count; i++)
        lanes |= (uint32_t)(warp->lanes[i].state == state) << i;
    return lanes;
}

static inline uint32_t live_lanes(const struct warp *warp)
{
    return ~lanes_in_state(warp, THREAD_EXITED) & (uint32_t)low_mask(warp->lane_count);
}
