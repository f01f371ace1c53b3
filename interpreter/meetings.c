/* Operations in which the lanes of a warp meet. */
#include "interpreter/machine.h"
#include "ir/eval.h"

void resume(struct thread *thread, struct slot result)
{
    struct frame *frame = frame_of(thread);
    if (frame->step->inst->type != IR_VOID)
        slots_of(thread)[frame->step->results[0]] = result;
    frame->step++;
    thread->state = THREAD_READY;
}

void check_alignment(const struct warp *warp, uint32_t lanes)
{
    const struct thread *first = &warp->lanes[__builtin_ctz(lanes)];
    const struct machine *machine = first->block->machine;
    if (!is_checking(machine, CHECK_SYNC))
        return;
    EACH_LANE (lane, lanes) {
        const struct thread *other = &warp->lanes[lane];
        if (inst_of(other) == inst_of(first) ||
            !((inst_of(other)->attr.flags | inst_of(first)->attr.flags) & IR_ALIGNED))
            continue;
        struct finding *finding = begin_finding(first, check_name(CHECK_SYNC), loc_of(other));
        if (finding) {
            add_remark(finding, machine, loc_of(first), id_of(first),
                       "the warp has diverged, but all its threads must run one and the same "
                       "aligned instruction");
            add_remark(finding, machine, loc_of(other), id_of(other),
                       "other threads of the warp are here");
            end_finding(first, finding);
        }
        return;
    }
}

static bool takes_mask(enum ir_op op)
{
    return op == IR_WARP_SYNC || op == IR_SHUFFLE || op == IR_BALLOT || op == IR_MATCH ||
           op == IR_REDUCE;
}

static bool can_meet(const struct thread *a, const struct thread *b)
{
    return b->state == THREAD_MEETING && inst_of(a)->op == inst_of(b)->op &&
           inst_of(a)->attr.kind == inst_of(b)->attr.kind &&
           operand_of(a, 0)->bits == operand_of(b, 0)->bits;
}

static struct slot shuffle(const struct warp *warp, uint32_t members, const struct thread *thread)
{
    const struct slot *source = operand_of(thread, 2);
    if (members >> source->bits % WARP_SIZE & 1 && !source->undefined)
        return *operand_of(&warp->lanes[source->bits % WARP_SIZE], 1);
    return (struct slot){0, UINT32_MAX, inst_of(thread)->loc};
}

static struct slot combine(const struct warp *warp, uint32_t members, const struct thread *thread)
{
    const struct ir_value *inst = inst_of(thread);
    struct slot result = {0};
    EACH_LANE (lane, members) {
        const struct slot *value = operand_of(&warp->lanes[lane], 1);
        if (inst->op == IR_BALLOT)
            result.bits |= value->bits << lane;
        else if (inst->op == IR_MATCH)
            result.bits |= (uint64_t)(value->bits == operand_of(thread, 1)->bits) << lane;
        else if (members & low_mask(lane))
            result.bits =
                ir_evaluate_atomic(inst->attr.kind, IR_I32, false, result.bits, value->bits, 0);
        else
            result.bits = value->bits;
        if (value->undefined) {
            result.undefined |= inst->op == IR_REDUCE ? UINT32_MAX : UINT32_C(1) << lane;
            result.origin = value->origin;
        }
    }
    return result;
}

static void meet(struct warp *warp, uint32_t members)
{
    struct slot results[WARP_SIZE], common = {0};
    const struct thread *first = &warp->lanes[__builtin_ctz(members)];
    enum ir_op op = inst_of(first)->op;
    check_alignment(warp, members);
    if (op == IR_WARP_SYNC)
        races_meet(warp, members);
    else if (op == IR_BALLOT || op == IR_REDUCE)
        common = combine(warp, members, first);
    EACH_LANE (lane, members) {
        const struct thread *thread = &warp->lanes[lane];
        results[lane] = op == IR_SHUFFLE ? shuffle(warp, members, thread)
                        : op == IR_MATCH ? combine(warp, members, thread)
                                         : common;
    }
    EACH_LANE (lane, members)
        resume(&warp->lanes[lane], results[lane]);
}

static bool settle_meetings(struct warp *warp)
{
    uint32_t live = live_lanes(warp), unsettled = lanes_in_state(warp, THREAD_MEETING);
    bool has_met = false;
    while (unsettled) {
        unsigned first = (unsigned)__builtin_ctz(unsettled);
        struct thread *thread = &warp->lanes[first];
        uint32_t present = UINT32_C(1) << first;
        if (takes_mask(inst_of(thread)->op)) {
            uint32_t mask = (uint32_t)operand_of(thread, 0)->bits;
            EACH_LANE (lane, unsettled)
                present |= (uint32_t)can_meet(thread, &warp->lanes[lane]) << lane;
            if (!(mask & live & ~present)) {
                EACH_LANE (lane,
                           is_checking(thread->block->machine, CHECK_SYNC) ? present & ~mask : 0)
                    report(&warp->lanes[lane], check_name(CHECK_SYNC),
                           "lane %u is missing from its own mask, 0x%08x", lane, mask);
                meet(warp, present);
                has_met = true;
            }
        }
        unsettled &= ~present;
    }
    return has_met;
}

/* Negative if `a` is earlier in the program, as hardware would see it with all calls inlined. */
static int compare_positions(const struct thread *a, const struct thread *b)
{
    for (uint32_t i = 0; i < a->frames.count && i < b->frames.count; i++) {
        const struct step *x = a->frames.items[i].step, *y = b->frames.items[i].step;
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

/* The lanes that are furthest behind go on, together. */
static void release_earliest(struct warp *warp, uint32_t converging)
{
    const struct thread *earliest = &warp->lanes[__builtin_ctz(converging)];
    uint32_t group = 0;
    EACH_LANE (lane, converging) {
        int order = compare_positions(&warp->lanes[lane], earliest);
        earliest = order < 0 ? &warp->lanes[lane] : earliest;
        group = (order < 0 ? 0 : group) | (uint32_t)(order <= 0) << lane;
    }
    EACH_LANE (lane, group) {
        warp->lanes[lane].state = THREAD_READY;
        if (inst_of(&warp->lanes[lane])->op == IR_ACTIVE_MASK)
            resume(&warp->lanes[lane], (struct slot){group});
    }
}

bool settle_warp(struct warp *warp)
{
    /* Past this, the running lanes are taken to be waiting for those that let them go first. */
    enum { MOST_PATIENCE = 256 };
    bool has_settled = settle_meetings(warp) || arrive_at_barrier(warp);
    uint32_t converging = lanes_in_state(warp, THREAD_CONVERGING);
    if (!converging) {
        warp->patience = 0;
    } else if (warp->patience > MOST_PATIENCE) {
        for (; converging; converging = lanes_in_state(warp, THREAD_CONVERGING))
            release_earliest(warp, converging);
        warp->patience = 0;
        return true;
    } else if (!lanes_in_state(warp, THREAD_READY)) {
        release_earliest(warp, converging);
        return true;
    }
    return has_settled;
}
