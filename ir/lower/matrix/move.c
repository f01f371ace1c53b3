/* Moving matrices between memory and registers: ldmatrix, stmatrix, movmatrix and wmma's own. */
#include "ir/lower/matrix/matrix.h"

void lower_align_warp(struct lowering *l)
{
    ir_convert(l->b, IR_WARP_SYNC, ir_i32(l->b, ~0u), IR_VOID)->attr.flags = IR_ALIGNED;
}

/* NULL if the form is refused. */
static struct ir_value *row_address(struct lowering *l, unsigned index)
{
    if (ptx_type_at(l->inst, 0) != PTX_TYPE_B16) {
        lower_refuse(l, "only matrices of 16-bit elements are supported");
        return NULL;
    }
    struct ir_place place = lower_as_shared(l, lower_address(l, index, 0));
    return ir_add_imm(l->b, place.address, (uint64_t)place.offset);
}

void lower_ldmatrix(struct lowering *l, const struct ptx_instruction *inst)
{
    struct ir_value *address = row_address(l, 1), *values[4];
    if (!address)
        return;
    lower_align_warp(l);
    struct ir_value *load =
        ir_emit_parts(l->b, IR_MATRIX_LOAD, IR_I32, ptx_matrix_count(inst), 1, &address);
    load->attr.imm = ptx_has(inst, PTX_MOD_TRANS);
    lower_align_warp(l);
    for (unsigned i = 0; i < load->part_count; i++)
        values[i] = &load->parts[i];
    lower_write_items(l, &inst->operands[0], PTX_TYPE_B32, load->part_count, values);
}

static struct ir_value *transpose(struct ir_builder *b, struct ir_value *pair)
{
    struct ir_value *lane = ir_special(b, IR_LANE, 0), *owner = ir_lshr_imm(b, lane, 3), *halves[2];
    owner = ir_or(b, owner, ir_shl_imm(b, ir_and_imm(b, lane, 3), 3));
    for (unsigned i = 0; i < 2; i++) {
        struct ir_value *word = ir_from_lane(b, pair, ir_or_imm(b, owner, 4 * i));
        halves[i] =
            ir_resize(b, ir_lshr(b, word, ir_shl_imm(b, ir_and_imm(b, lane, 4), 2)), IR_I16);
    }
    return ir_pack(b, halves, 2);
}

void lower_stmatrix(struct lowering *l, const struct ptx_instruction *inst)
{
    struct ir_builder *b = l->b;
    struct ir_value *address = row_address(l, 0), *values[4];
    if (!address)
        return;
    lower_read_items(l, &inst->operands[1], PTX_TYPE_B32, ptx_matrix_count(inst), values);
    struct ir_value *lane = ir_special(b, IR_LANE, 0),
                    *offset = ir_shl_imm(b, ir_and_imm(b, lane, 3), 2);
    lower_align_warp(l);
    for (unsigned n = 0; n < ptx_matrix_count(inst); n++) {
        struct ir_value *pair = ptx_has(inst, PTX_MOD_TRANS) ? transpose(b, values[n]) : values[n];
        struct ir_value *row =
            ir_from_lane(b, address, ir_add_imm(b, ir_lshr_imm(b, lane, 2), 8 * n));
        ir_store(b, (struct ir_place){IR_SHARED, ir_add(b, row, offset)}, &pair, 1);
    }
    lower_align_warp(l);
}

void lower_movmatrix(struct lowering *l, const struct ptx_instruction *inst)
{
    lower_result(l, PTX_TYPE_B32, transpose(l->b, lower_read(l, &inst->operands[1], PTX_TYPE_B32)));
}

/* A matrix in memory, seen as lines (rows of A and C, columns of B) of elements. */
struct stored {
    struct ir_place base;
    struct ir_value *stride; /* in elements */
    unsigned element_bits;
    bool lines_are_contiguous;
};

static struct stored stored_matrix(struct lowering *l, enum ptx_matrix matrix, unsigned line_count,
                                   unsigned line_length)
{
    const struct ptx_instruction *inst = l->inst;
    struct stored stored = {lower_address(l, matrix != PTX_MATRIX_D, 0), NULL,
                            ptx_fragment_of(inst, matrix).element_bits,
                            ptx_has(inst, matrix == PTX_MATRIX_B ? PTX_MOD_COL : PTX_MOD_ROW)};
    stored.stride = inst->operand_count > 2
                        ? lower_source(l, 2, PTX_TYPE_U32)
                        : ir_i32(l->b, stored.lines_are_contiguous ? line_length : line_count);
    return stored;
}

/* Of element `per_lane * t + element` of line `g + line`. */
static struct ir_place element_place(struct lowering *l, const struct stored *stored, unsigned line,
                                     unsigned per_lane, unsigned element)
{
    struct ir_builder *b = l->b;
    struct ir_value *lane = ir_special(b, IR_LANE, 0),
                    *outer = ir_add_imm(b, ir_lshr_imm(b, lane, 2), line);
    struct ir_value *inner =
        ir_add_imm(b, ir_mul_imm(b, ir_and_imm(b, lane, 3), per_lane), element);
    struct ir_value *index =
        ir_mul(b, stored->lines_are_contiguous ? outer : inner, stored->stride);
    index = ir_resize(b, ir_add(b, index, stored->lines_are_contiguous ? inner : outer),
                      stored->base.address->type);
    unsigned bits = stored->element_bits;
    return lower_advance(l, stored->base,
                         bits < 8 ? ir_lshr_imm(b, index, bits == 4 ? 1 : 3)
                                  : ir_mul_imm(b, index, bits / 8));
}

void lower_wmma_load_factor(struct lowering *l, const struct ptx_instruction *inst)
{
    enum ptx_matrix matrix = inst->opcode == PTX_OP_WMMA_LOAD_A ? PTX_MATRIX_A : PTX_MATRIX_B;
    struct ptx_fragment fragment = ptx_fragment_of(inst, matrix);
    struct ptx_shape shape = inst->spelling->shape;
    unsigned lines = matrix == PTX_MATRIX_A ? shape.m : shape.n,
             halves = matrix == PTX_MATRIX_A && lines > 8 ? 2 : 1;
    unsigned word_bits = ptx_type_bits(fragment.register_type),
             per_word = word_bits / fragment.element_bits;
    unsigned per_tile = halves * shape.k / per_word / 4, distinct = per_tile * lines / 8 / halves;
    struct stored stored = stored_matrix(l, matrix, lines, shape.k);
    unsigned piece_count = stored.lines_are_contiguous ? 1 : per_word;
    struct ir_value *words[8], *pieces[4];
    lower_align_warp(l);
    for (unsigned r = 0; r < distinct; r++) {
        for (unsigned i = 0; i < piece_count; i++) {
            unsigned line = 8 * (r / per_tile * halves + r % halves),
                     word = 4 * (r % per_tile / halves);
            pieces[i] =
                ir_load_one(l->b, element_place(l, &stored, line, per_word, word * per_word + i),
                            ir_int_type(word_bits / piece_count));
        }
        words[r] = ir_pack(l->b, pieces, piece_count);
    }
    lower_align_warp(l);
    for (unsigned r = distinct; r < fragment.register_count; r++)
        words[r] = words[r - distinct];
    lower_write_items(l, &inst->operands[0], fragment.register_type, fragment.register_count,
                      words);
}

void lower_wmma_move_sums(struct lowering *l, const struct ptx_instruction *inst)
{
    struct ir_builder *b = l->b;
    bool loads = inst->opcode == PTX_OP_WMMA_LOAD_C;
    enum ptx_matrix matrix = loads ? PTX_MATRIX_C : PTX_MATRIX_D;
    struct ptx_fragment fragment = ptx_fragment_of(inst, matrix);
    struct ptx_shape shape = inst->spelling->shape;
    struct stored stored = stored_matrix(l, matrix, shape.m, shape.n);
    unsigned bits = fragment.element_bits, per_word = bits == 16 ? 2 : 1,
             per_tile = shape.m > 8 ? 4 : 2;
    struct ir_value *words[8], *elements[2];
    if (!loads)
        lower_read_items(l, &inst->operands[1], fragment.register_type, fragment.register_count,
                         words);
    lower_align_warp(l);
    for (unsigned i = 0; i < fragment.register_count * per_word; i++) {
        unsigned tile = i / per_tile, row = tile / (shape.n / 8) * 16 + i % per_tile / 2 * 8;
        struct ir_place place = element_place(l, &stored, row, 2, tile % (shape.n / 8) * 8 + i % 2);
        elements[i % per_word] =
            loads ? ir_load_one(b, place, ir_int_type(bits))
                  : ir_extract(b, words[i / per_word], i % per_word * bits, ir_int_type(bits));
        if (!loads)
            ir_store(b, place, &elements[i % per_word], 1);
        else if ((i + 1) % per_word == 0)
            words[i / per_word] = ir_pack(b, elements, per_word);
    }
    lower_align_warp(l);
    if (loads)
        lower_write_items(l, &inst->operands[0], fragment.register_type, fragment.register_count,
                          words);
}
