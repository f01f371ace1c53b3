/* Follows the bits that nothing has written. Copying them is harmless; using them is a finding. */
#include "interpreter/machine.h"
#include "ir/eval.h"

static uint64_t whole_lanes(enum ir_type type, uint64_t undefined)
{
    if (ir_types[type].lanes == 1)
        return undefined ? UINT64_MAX : 0;
    return (undefined & 0xffff ? 0xffff : 0) | (undefined >> 16 ? 0xffff0000 : 0);
}

/* For an operation that only moves bits about, as its last operand directs. */
static uint64_t moved_bits(const struct step *step, const struct slot *in, bool is_directed)
{
    uint64_t masks[IR_MAX_ARITHMETIC_OPERANDS];
    unsigned last = step->operand_count - 1;
    for (unsigned i = 0; i <= last; i++)
        masks[i] = is_directed && i == last ? in[i].bits : in[i].undefined;
    return is_directed && in[last].undefined ? UINT64_MAX : ir_evaluate(step->inst, masks);
}

/* A defined 0 settles a bit of an AND, and a defined 1 that of an OR. */
static uint64_t undefined_by_and(const struct slot *a, const struct slot *b)
{
    return (a->undefined | b->undefined) & (a->bits | a->undefined) & (b->bits | b->undefined);
}

static uint64_t undefined_by_or(const struct slot *a, const struct slot *b)
{
    return (a->undefined | b->undefined) & (~a->bits | a->undefined) & (~b->bits | b->undefined);
}

uint64_t undefined_by_atomic(enum ir_kind kind, const struct slot *old, const struct slot *operand)
{
    switch (kind) {
    case IR_ATOMIC_AND: return undefined_by_and(old, operand);
    case IR_ATOMIC_OR: return undefined_by_or(old, operand);
    case IR_ATOMIC_EXCHANGE:
    case IR_ATOMIC_CAS: return operand->undefined;
    default: return old->undefined | operand->undefined;
    }
}

static uint64_t undefined_bits(const struct step *step, const struct slot *in, uint64_t any)
{
    const struct slot *a = &in[0], *b = &in[1];
    switch (step->op) {
    case IR_AND: return undefined_by_and(a, b);
    case IR_OR: return undefined_by_or(a, b);
    case IR_XOR:
    case IR_FNEG:
    case IR_FABS: return any;
    case IR_MUL:
        if (!(a->bits | a->undefined) || !(b->bits | b->undefined))
            return 0;
        return any | -any;
    case IR_ADD:
    case IR_SUB:
        return ir_types[step->inst->type].lanes == 1 ? any | -any
                                                     : whole_lanes(step->inst->type, any);
    case IR_SELECT:
        return a->undefined ? b->undefined | in[2].undefined | (b->bits ^ in[2].bits)
                            : in[a->bits ? 1 : 2].undefined;
    case IR_ZEXT:
    case IR_SEXT:
    case IR_TRUNC:
    case IR_BITCAST:
    case IR_PACK:
    case IR_REVERSE: return moved_bits(step, in, false);
    case IR_SHL:
    case IR_LSHR:
    case IR_ASHR:
    case IR_FUNNEL:
    case IR_PERMUTE: return moved_bits(step, in, true);
    default: return whole_lanes(step->inst->type, any);
    }
}

struct slot undefined_result(const struct step *step, const struct slot *slots)
{
    struct slot in[IR_MAX_ARITHMETIC_OPERANDS] = {0}, result = {.origin = step->inst->loc};
    for (unsigned i = 0; i < step->operand_count; i++) {
        in[i] = slots[step->operands[i]];
        result.undefined |= in[i].undefined;
        if (in[i].undefined && in[i].origin)
            result.origin = in[i].origin;
    }
    result.undefined =
        undefined_bits(step, in, result.undefined) & low_mask(ir_type_bits(step->inst->type));
    return result;
}

void require_defined(struct thread *thread, const struct slot *value, const char *use)
{
    const struct machine *machine = thread->block->machine;
    if (!value->undefined || !is_checking(machine, CHECK_UNINITIALISED) ||
        frame_of(thread)->code->service)
        return;
    struct finding *finding = begin_finding(thread, check_name(CHECK_UNINITIALISED), NO_LOC);
    if (!finding)
        return;
    add_remark(finding, machine, loc_of(thread), id_of(thread),
               "%s depends on an uninitialised value", use);
    if (value->origin && value->origin != loc_of(thread))
        add_remark(finding, machine, value->origin, id_of(thread), "the value was read here");
    end_finding(thread, finding);
}
