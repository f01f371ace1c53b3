#include "ir/stop.h"

#include "support/printf_buffer.h"

#include <assert.h>

static struct ir_value *update_count(struct ir_builder *b, enum ir_kind kind,
                                     struct ir_place buffer, struct ir_value *operand)
{
    struct ir_value *old = ir_atomic(b, kind, buffer, operand, NULL);
    ir_ordered(old, IR_RELAXED, IR_SCOPE_DEVICE)->attr.flags = IR_LOCK_FREE;
    return old;
}

/* One record for standard error, as support/printf_buffer.h has it. */
static void write_record(struct ir_builder *b, const char *text)
{
    uint32_t length = (uint32_t)strlen(text), size = 4 + (uint32_t)align_up(length + 1, 8);
    assert(size <= PRINTF_BUFFER_RESERVE);
    struct ir_place buffer = {IR_GLOBAL, ir_special(b, IR_PRINTF_BUFFER, 0)};
    struct ir_value *room = ir_load_one(b, (struct ir_place){IR_GLOBAL, buffer.address, 4}, IR_I32);
    struct ir_value *limit = ir_sub_imm(b, room, PRINTF_BUFFER_RESERVE);
    struct ir_value *start = update_count(b, IR_ATOMIC_ADD, buffer, ir_i32(b, size));
    struct ir_value *is_full = ir_icmp(b, IR_UGT, ir_add_imm(b, start, size), limit);
    struct ir_if closes = ir_begin_if(b, is_full);
    update_count(b, IR_ATOMIC_EXCHANGE, buffer, room);
    ir_end_if(b, &closes);

    struct ir_if fits = ir_begin_if(b, ir_icmp(b, IR_ULE, start, limit));
    struct ir_value *taken = ir_select(b, is_full, ir_sub(b, room, start), ir_i32(b, size));
    struct ir_value *control = ir_or_imm(b, ir_shl_imm(b, taken, 2), 1);
    struct ir_value *record = ir_add(b, buffer.address, ir_resize(b, start, IR_I64));
    for (uint32_t offset = 0; offset < size; offset += 4) {
        uint32_t word = 0;
        if (offset && offset - 4 < length)
            memcpy(&word, text + offset - 4, min_u64(4, length - (offset - 4)));
        ir_store(b, (struct ir_place){IR_GLOBAL, record, PRINTF_BUFFER_HEADER_SIZE + offset},
                 (struct ir_value *[]){offset ? ir_i32(b, word) : control}, 1);
    }
    ir_end_if(b, &fits);
}

void ir_stop_if(struct ir_builder *b, struct ir_value *condition, unsigned wave_size,
                const char *message)
{
    struct ir_if stops = ir_begin_if(b, condition);
    struct ir_value *lanes =
        ir_convert(b, IR_WAVE_BALLOT, ir_bool(b, true), ir_int_type(wave_size));
    struct ir_value *first = ir_resize(b, ir_unary(b, IR_CTZ, lanes), IR_I32);
    struct ir_if speaks =
        ir_begin_if(b, ir_icmp(b, IR_EQ, first, ir_emit(b, IR_WAVE_LANE, IR_I32, 0, NULL)));
    write_record(b, arena_printf(b->function->module->arena, "ptx2gfx: %s\n", message));
    ir_end_if(b, &speaks);
    ir_ordered(ir_emit(b, IR_FENCE, IR_VOID, 0, NULL), IR_SEQ_CST, IR_SCOPE_SYSTEM);
    ir_emit(b, IR_TRAP, IR_VOID, 0, NULL);
    ir_move_to_end(b, stops.otherwise);
    ir_end_if(b, &(struct ir_if){.join = stops.join});
}
