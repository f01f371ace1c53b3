/* Drops a wave's synchronisation where it orders nothing that its neighbours do not. It costs no
 * instruction, but LLVM cannot move a load across it. */
#include "ir/pass.h"

struct interval {
    bool reads, writes;
};

static bool is_sync(const struct ir_value *inst)
{
    return inst->op == IR_WAVE_SYNC || inst->op == IR_WAVE_BARRIER;
}

static bool is_empty(struct interval interval)
{
    return !interval.reads && !interval.writes;
}

static bool merge_in_block(struct ir_block *block)
{
    struct interval before = {0}, after = {true, true}; /* anything may precede the block */
    struct ir_value *candidate = NULL;
    bool changed = false;
    IR_EACH_INST (inst, block) {
        if (!is_sync(inst)) {
            after.reads |= ir_is(inst, OP_READS);
            after.writes |= ir_is(inst, OP_WRITES) || inst->attr.order != IR_WEAK ||
                            inst->attr.flags & IR_VOLATILE;
            continue;
        }
        if (candidate &&
            (is_empty(before) || is_empty(after) || (!before.writes && !after.writes))) {
            ir_remove(candidate);
            after = (struct interval){before.reads || after.reads, before.writes || after.writes};
            changed = true;
        }
        before = after;
        after = (struct interval){0};
        candidate = inst->op == IR_WAVE_SYNC ? inst : NULL;
    }
    return changed;
}

bool ir_merge_syncs(struct ir_function *fn, struct ir_pass_context *context)
{
    (void)context;
    bool changed = false;
    IR_EACH_BLOCK (block, fn)
        changed |= merge_in_block(block);
    return changed;
}
