/* The race checker. ordering.c follows what happens before what under PTX's memory model, and
 * races.c compares each access with the earlier ones. Nothing happens unless the check is on. */
#pragma once

#include "interpreter/knowledge.h"
#include "ir/ir.h"

struct block;
struct place;
struct thread;
struct warp;

enum access_effect { ACCESS_READS, ACCESS_REWRITES /* the same value */, ACCESS_CHANGES };

struct race_record {
    uint32_t thread, time;
    source_loc loc;
    uint8_t bytes; /* a bit for each of the cell's; none in an unused record */
    bool writes : 1;
    bool is_copy : 1;   /* asynchronous, and its thread has not waited for it */
    bool is_agreed : 1; /* a racing write stored the same value */
    unsigned scope : 3; /* an enum ir_scope; none for a weak access */
};

enum { CELL_BYTES = 4, CELL_RECORDS = 4 };

struct race_cell {
    struct race_record records[CELL_RECORDS];
};

struct pending_copy {
    struct race_cell *cell;
    uint32_t time, group;
};

struct copy_queue {
    VEC(struct pending_copy) pending;
    uint32_t open_group;
};

struct race_thread {
    struct knowledge *known;
    struct knowledge *fenced[2]; /* what its strong writes pass on: inside the block, and beyond */
    struct knowledge *seen;      /* what its next fence makes known */
    struct copy_queue queues[2];
};

struct race_checker {
    uint32_t now;
    struct map pages; /* of global memory's cells */
    uint64_t last_page;
    struct race_cell *last_cells;
    struct map releases; /* by generic address and, for shared memory, block */
};

uint32_t races_thread_number(const struct thread *thread);

void races_access(struct thread *thread, const struct place *place, unsigned size,
                  enum access_effect effect);
void races_order_access(struct thread *thread, const struct place *place, enum access_effect effect,
                        bool is_before);
void races_fence(struct thread *thread, const struct ir_value *fence);
void races_async(struct thread *thread, const struct ir_value *inst);
void races_meet(struct warp *warp, uint32_t lanes);

/* A barrier gathers what its threads know, and each that leaves it takes that in place of its own.
 */
void races_arrive(struct warp *warp, uint32_t lanes, struct knowledge **gathered);
void races_include_block(struct block *block, struct knowledge **gathered);
void races_leave(struct thread *thread, struct knowledge *gathered);
void races_acquire(struct thread *thread, struct knowledge *knowledge);

void races_reset_block(struct block *block);
void races_finish(struct race_checker *checker);
