/* Independent thread scheduling, for the kernels that need it.
 *
 * The kernel is cut wherever a thread may have to wait, and the pieces run from one loop that the
 * whole wave goes round together. Each lane has a place to resume at and a request. After a round,
 * the requests whose members are all present are carried out, and those lanes go on. */
#include "ir/schedule/need.h"
#include "ir/ssa.h"

/* Above these, a request is for the nth kind of warp operation. */
enum request { RUNNABLE, ENDED, AT_BARRIER, FIRST_WARP_REQUEST };

struct scheduler {
    struct arena *arena;
    struct ir_function *fn;
    enum ir_type wave_mask;
    struct ir_block *serve;
    VEC(struct ir_block *) resumes;
    VEC(struct ir_value) kinds;         /* models of the warp operations; `type` is operand 1's */
    uint32_t resume, request, words[3]; /* mutables; the words are the mask and the operands */
};

/* ---- Where to cut ---- */

struct cuts {
    ir_value_list operations;
    struct bitset polling_headers;
    struct ir_uniformity uniformity;
};

/* A warp is scattered if its lanes may be in different rounds. Only then does an operation that all
 * of them reach need a cut, and that cut gathers them. Returns the state after the block. */
static bool cut_block(struct arena *arena, struct cuts *cuts, const struct ir_block *block,
                      bool is_scattered, bool records)
{
    bool is_partial = bitset_has(cuts->uniformity.partial_blocks, block->id);
    is_scattered |= is_partial && bitset_has(cuts->polling_headers, block->id);
    IR_EACH_INST (inst, block) {
        bool is_split = is_partial && !(inst->attr.flags & IR_ALIGNED);
        if (inst->op != IR_BARRIER && !(ir_is_warp_meeting(inst) && (is_scattered || is_split)))
            continue;
        if (records)
            VEC_PUSH(arena, &cuts->operations, inst);
        is_scattered =
            is_split || (inst->op != IR_BARRIER && !ir_is_const_of(ir_operand(inst, 0), -1));
    }
    return is_scattered;
}

static void choose_cuts(struct arena *arena, struct cuts *cuts, const struct ir_function *fn)
{
    struct bitset scattered = bitset_new(arena, fn->block_count);
    for (bool changed = true; changed;) {
        changed = false;
        IR_EACH_BLOCK (block, fn) {
            bool ends_scattered =
                cut_block(arena, cuts, block, bitset_has(scattered, block->id), false);
            for (unsigned i = 0; ends_scattered && i < block->successor_count; i++)
                changed |= bitset_add(scattered, block->successors[i]->id);
        }
    }
    IR_EACH_BLOCK (block, fn)
        cut_block(arena, cuts, block, bitset_has(scattered, block->id), true);
}

/* ---- Cutting ---- */

static void yield(struct scheduler *s, struct ir_builder *b, unsigned request,
                  struct ir_block *resume)
{
    ir_set(b, s->request, ir_i32(b, request));
    if (resume) {
        ir_set(b, s->resume, ir_i32(b, s->resumes.count));
        VEC_PUSH(s->arena, &s->resumes, resume);
    }
    ir_jump(b, s->serve);
}

static unsigned request_for(struct scheduler *s, const struct ir_value *inst)
{
    if (inst->op == IR_BARRIER)
        return AT_BARRIER;
    struct ir_value model = {inst->op,
                             inst->operand_count > 1 ? ir_operand(inst, 1)->type : IR_VOID,
                             .attr.kind = inst->attr.kind};
    VEC_EACH (kind, &s->kinds) {
        if (kind->op == model.op && kind->type == model.type && kind->attr.kind == model.attr.kind)
            return FIRST_WARP_REQUEST + (unsigned)(kind - s->kinds.items);
    }
    VEC_PUSH(s->arena, &s->kinds, model);
    return FIRST_WARP_REQUEST + s->kinds.count - 1;
}

static void post_request(struct scheduler *s, struct ir_value *inst)
{
    struct ir_builder b = ir_builder_before(inst);
    for (uint32_t i = 0; inst->op != IR_BARRIER && i < inst->operand_count; i++) {
        struct ir_value *operand = ir_operand(inst, i);
        ir_set(&b, s->words[i], ir_resize(&b, operand, IR_I32));
        if (operand->type == IR_I64)
            ir_set(&b, s->words[i + 1], ir_extract(&b, operand, 32, IR_I32));
    }
}

struct cut {
    struct ir_block *before, *after;
    unsigned request;
};

static struct cut cut_at(struct scheduler *s, struct ir_value *inst)
{
    post_request(s, inst);
    struct cut cut = {inst->block, ir_split_block(inst), request_for(s, inst)};
    struct ir_builder b = ir_builder_before(inst);
    if (inst->uses)
        ir_replace_uses(inst, ir_get(&b, s->words[1]));
    ir_remove(inst);
    ir_move_to_end(&b, cut.before);
    ir_jump(&b, cut.after);
    return cut;
}

/* ---- The loop ---- */

static struct ir_value *wave_ballot(struct scheduler *s, struct ir_builder *b,
                                    struct ir_value *truth)
{
    return ir_convert(b, IR_WAVE_BALLOT, truth, s->wave_mask);
}

/* Takes each group of lanes with one request and one mask in turn. */
static struct ir_value *find_ready(struct scheduler *s, struct ir_builder *b,
                                   struct ir_value *request, struct ir_value *live)
{
    struct ir_value *mask = ir_get(b, s->words[0]),
                    *lane = ir_emit(b, IR_WAVE_LANE, IR_I32, 0, NULL);
    uint32_t pending =
        ir_temporary(b, wave_ballot(s, b, ir_icmp_imm(b, IR_UGE, request, FIRST_WARP_REQUEST)));
    uint32_t ready = ir_temporary(b, ir_const(b, s->wave_mask, 0));
    struct ir_loop_builder loop = ir_begin_loop(b);
    struct ir_value *rest = ir_get(b, pending);
    ir_break_if(b, &loop, ir_icmp_imm(b, IR_EQ, rest, 0));
    struct ir_value *first = ir_resize(b, ir_unary(b, IR_CTZ, rest), IR_I32),
                    *its_mask = ir_binary(b, IR_WAVE_READ, mask, first);
    struct ir_value *is_alike =
        ir_icmp(b, IR_EQ, request, ir_binary(b, IR_WAVE_READ, request, first));
    is_alike = ir_and(b, is_alike, ir_icmp(b, IR_EQ, mask, its_mask));
    struct ir_value *group =
        wave_ballot(s, b, ir_and(b, is_alike, ir_icmp_imm(b, IR_ULT, ir_xor(b, lane, first), 32)));
    struct ir_value *others = ir_not(b, group), *members = ir_resize(b, its_mask, s->wave_mask);
    members = ir_and(b, ir_shl(b, members, ir_and_imm(b, first, 32)), live);
    struct ir_value *whole = ir_select(b, ir_icmp_imm(b, IR_EQ, ir_and(b, members, others), 0),
                                       group, ir_const(b, s->wave_mask, 0));
    ir_set(b, ready, ir_or(b, ir_get(b, ready), whole));
    ir_set(b, pending, ir_and(b, rest, others));
    ir_end_loop(b, &loop);
    return ir_resize(b, ir_lshr(b, ir_get(b, ready), lane), IR_I1);
}

static void carry_out(struct scheduler *s, struct ir_builder *b, const struct ir_value *kind)
{
    struct ir_value *operands[3];
    for (unsigned i = 0; i < 3; i++)
        operands[i] = ir_get(b, s->words[i]);
    if (kind->type != IR_VOID)
        operands[1] = kind->type == IR_I64 ? ir_pack(b, operands + 1, 2)
                                           : ir_resize(b, operands[1], kind->type);
    bool has_result = kind->op != IR_WARP_SYNC;
    struct ir_value *inst = ir_emit(b, kind->op, has_result ? IR_I32 : IR_VOID,
                                    kind->op == IR_SHUFFLE ? 3 : 1 + has_result, operands);
    inst->attr.kind = kind->attr.kind;
    if (has_result)
        ir_set(b, s->words[1], inst);
}

static void serve_requests(struct scheduler *s, struct ir_builder *b, struct ir_block *head)
{
    struct ir_value *request = ir_get(b, s->request),
                    *live = wave_ballot(s, b, ir_icmp_imm(b, IR_NE, request, ENDED));
    struct ir_value *is_ready =
        s->kinds.count ? find_ready(s, b, request, live) : ir_bool(b, false);
    for (uint32_t i = 0; i < s->kinds.count; i++) {
        struct ir_if is_served = ir_begin_if(
            b, ir_and(b, is_ready, ir_icmp_imm(b, IR_EQ, request, FIRST_WARP_REQUEST + i)));
        carry_out(s, b, &s->kinds.items[i]);
        ir_end_if(b, &is_served);
    }
    struct ir_value *waits = ir_icmp_imm(b, IR_EQ, request, AT_BARRIER),
                    *goes_on = ir_icmp_imm(b, IR_NE, live, 0);
    struct ir_value *all_wait =
        ir_and(b, goes_on, ir_icmp(b, IR_EQ, wave_ballot(s, b, waits), live));
    struct ir_if passes = ir_begin_if(b, all_wait);
    ir_emit(b, IR_WAVE_BARRIER, IR_VOID, 0, NULL);
    ir_end_if(b, &passes);
    ir_set(
        b, s->request,
        ir_select(b, ir_or(b, is_ready, ir_and(b, all_wait, waits)), ir_i32(b, RUNNABLE), request));

    struct ir_block *end = ir_block_new(s->fn, NULL);
    ir_branch(b, goes_on, head, end);
    ir_move_to_end(b, end);
    ir_emit(b, IR_RETURN, IR_VOID, 0, NULL);
}

static void dispatch(struct scheduler *s, struct ir_builder *b, struct ir_value *resume,
                     uint32_t first, uint32_t end)
{
    if (end - first == 1) {
        ir_jump(b, s->resumes.items[first]);
        return;
    }
    uint32_t middle = (first + end) / 2;
    struct ir_block *low = ir_block_new(s->fn, NULL), *high = ir_block_new(s->fn, NULL);
    ir_branch(b, ir_icmp_imm(b, IR_ULT, resume, middle), low, high);
    ir_move_to_end(b, low);
    dispatch(s, b, resume, first, middle);
    ir_move_to_end(b, high);
    dispatch(s, b, resume, middle, end);
}

static struct ir_builder reopen(struct ir_block *block)
{
    struct ir_builder b = {block->function, block, NULL, block->last->loc};
    ir_remove(block->last);
    return b;
}

/* What the entry block computes before any cut stays outside the loop. */
static void build_loop(struct scheduler *s)
{
    struct ir_builder b = reopen(s->fn->entry);
    struct ir_block *head = ir_block_new(s->fn, s->fn->entry), *runs = ir_block_new(s->fn, head);
    ir_set(&b, s->resume, ir_i32(&b, 0));
    ir_set(&b, s->request, ir_i32(&b, RUNNABLE));
    for (unsigned i = 0; i < 3; i++)
        ir_set(&b, s->words[i], ir_i32(&b, 0));
    ir_jump(&b, head);
    ir_move_to_end(&b, head);
    ir_branch(&b, ir_icmp_imm(&b, IR_EQ, ir_get(&b, s->request), RUNNABLE), runs, s->serve);
    ir_move_to_end(&b, runs);
    dispatch(s, &b, ir_get(&b, s->resume), 0, s->resumes.count);
    ir_move_to_end(&b, s->serve);
    serve_requests(s, &b, head);
}

static void transform(struct scheduler *s, const struct cuts *chosen)
{
    struct ir_function *fn = s->fn;
    struct ir_dominators dom = ir_find_dominators(s->arena, fn);
    VEC(struct cut) cuts = {0};
    for (uint32_t position = 0; position < dom.count; position++) {
        struct ir_block *block = dom.order[position];
        for (unsigned i = 0; i < block->successor_count; i++) {
            struct ir_block *next = block->successors[i];
            if (dom.position[next->id] <= position && bitset_has(chosen->polling_headers, next->id))
                VEC_PUSH(s->arena, &cuts, (struct cut){ir_split_edge(block, i), next, RUNNABLE});
        }
    }
    struct ir_value *first_inside = fn->entry->last;
    if (chosen->operations.count && chosen->operations.items[0]->block == fn->entry)
        first_inside = chosen->operations.items[0];
    struct ir_builder b = ir_builder_at_end(fn->entry);
    VEC_PUSH(s->arena, &s->resumes, ir_split_block(first_inside));
    ir_jump(&b, s->resumes.items[0]);
    VEC_EACH (inst, &chosen->operations)
        VEC_PUSH(s->arena, &cuts, cut_at(s, *inst));

    ir_leave_ssa(fn);
    s->serve = ir_block_new(fn, NULL);
    IR_EACH_BLOCK (block, fn) {
        if (block->last && block->last->op == IR_RETURN) {
            b = reopen(block);
            yield(s, &b, ENDED, NULL);
        }
    }
    VEC_EACH (cut, &cuts) {
        b = reopen(cut->before);
        yield(s, &b, cut->request, cut->after);
    }
    build_loop(s);
    ir_build_ssa(fn);
}

static bool is_meeting_in_function(const struct ir_value *inst)
{
    const struct ir_function *fn = inst->block->function;
    return fn != fn->module->kernel && (ir_is_warp_meeting(inst) || inst->op == IR_BARRIER);
}

bool ir_schedule_threads(struct ir_function *fn, struct ir_pass_context *context)
{
    struct arena *arena = context->scratch;
    struct ir_module *module = fn->module;
    unsigned wave_size = context->options->target->wave_size;
    struct ir_need need = ir_find_need(arena, fn, wave_size);
    if (!need.cause && context->options->always_schedule && fn == module->kernel)
        need = (struct ir_need){fn->entry->last, "it was asked for", need.polling_headers};
    if (!need.cause)
        return false;
    if (fn != module->kernel || ir_module_has(module, is_meeting_in_function)) {
        diag_error(
            context->diags, need.cause->loc,
            "%s, which is not supported together with threads that meet in a recursive function",
            need.reason);
        return false;
    }
    module->scheduled_for = need.cause->loc;
    module->scheduling_reason = need.reason;

    struct cuts cuts = {
        {0},
        need.polling_headers,
        ir_find_uniformity(arena, fn, (struct ir_uniformity_options){32, false, true})};
    choose_cuts(arena, &cuts, fn);
    struct scheduler s = {arena, fn, ir_int_type(wave_size)};
    s.resume = ir_add_mutable(fn, IR_I32, NULL);
    s.request = ir_add_mutable(fn, IR_I32, NULL);
    for (unsigned i = 0; i < 3; i++)
        s.words[i] = ir_add_mutable(fn, IR_I32, NULL);
    transform(&s, &cuts);
    return true;
}
