/* Folds the change of layout into ldmatrix: lanes exchange addresses instead of data, and mostly
 * do so once, outside the loop. */
#include "ir/matrix/tiles.h"

enum { LONGEST_SEARCH = 512, SEARCH_DEPTH = 4 };

/* An address, as a part that differs between lanes, one that does not, and a constant. */
struct address_parts {
    struct ir_value *varying, *uniform;
    uint32_t constant;
};

static struct address_parts split_address(const struct tiles *tiles, struct ir_value *address)
{
    struct address_parts parts = {address};
    for (unsigned depth = 0; depth < SEARCH_DEPTH && parts.varying->op == IR_ADD; depth++) {
        struct ir_value *left = ir_operand(parts.varying, 0), *right = ir_operand(parts.varying, 1);
        if (ir_is_const(right))
            parts.constant += (uint32_t)ir_const_bits(right), parts.varying = left;
        else if (!parts.uniform && ir_is_uniform(&tiles->uniformity, right))
            parts.uniform = right, parts.varying = left;
        else if (!parts.uniform && ir_is_uniform(&tiles->uniformity, left))
            parts.uniform = left, parts.varying = right;
        else
            break;
    }
    return parts;
}

/* The last of the tile's loads, if nothing writes memory between them. */
static struct ir_value *last_load(const uint32_t *order, const struct tile *ptx)
{
    struct ir_value *first = NULL, *last = NULL;
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        struct ir_value *load = ptx->registers[i] ? ir_definer(ptx->registers[i]) : last;
        if (!load || load->op != IR_MATRIX_LOAD || load->attr.imm ||
            (last && load->block != last->block))
            return NULL;
        first = !first || order[load->id] < order[first->id] ? load : first;
        last = !last || order[load->id] > order[last->id] ? load : last;
    }
    for (unsigned steps = 0; first != last; first = first->next) {
        if ((ir_is(first, OP_WRITES) && first->op != IR_WARP_SYNC) || steps++ == LONGEST_SEARCH)
            return NULL;
    }
    return last;
}

/* Lane 8n + r has the address of row r of matrix n. */
static struct ir_value *fetch_row_address(struct ir_builder *b, const struct tile_kind *kind,
                                          unsigned reg, const struct tile *first_lanes,
                                          struct ir_value *addresses)
{
    static const uint8_t row_bits[] = {ROW0, ROW1, ROW2, NO_BIT, NO_BIT, WARP},
                         byte_bits[] = {NO_BIT, NO_BIT, WORD0, WORD1};
    struct ir_value *lane = layout_number(b, &kind->unit, reg, row_bits, COUNT_OF(row_bits));
    lane = ir_add(b, lane, layout_choose(b, &kind->unit, reg, &kind->ptx, first_lanes));
    struct ir_value *row = layout_permute(b, addresses, lane);
    return ir_add(b, row, layout_number(b, &kind->unit, reg, byte_bits, COUNT_OF(byte_bits)));
}

/* Where the word lies that register `reg` holds. */
static struct ir_value *address_of_word(const struct tiles *tiles, struct ir_builder *b,
                                        const struct tile_kind *kind, const struct tile *ptx,
                                        unsigned reg)
{
    struct tile first_lanes = {0}, rows = {0}, uniform = {0}, constants = {0};
    struct address_parts parts[MOST_TILE_REGISTERS], *previous = NULL;
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++)
        first_lanes.registers[i] =
            ptx->registers[i] ? ir_i32(b, 8 * (uint32_t)ptx->registers[i]->attr.imm) : NULL;
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        if (!ptx->registers[i] || !layout_draws_on(&kind->unit, reg, &kind->ptx, i))
            continue;
        parts[i] = split_address(tiles, ir_operand(ptx->registers[i]->whole, 0));
        const struct ir_block *home = ir_definer(parts[i].varying)->block;
        struct ir_builder early =
            home && tiles_is_full(tiles, home) ? tiles_builder_after(parts[i].varying) : *b;
        rows.registers[i] =
            previous && previous->varying == parts[i].varying
                ? rows.registers[previous - parts]
                : fetch_row_address(&early, kind, reg, &first_lanes, parts[i].varying);
        uniform.registers[i] = parts[i].uniform ? parts[i].uniform : ir_i32(b, 0);
        constants.registers[i] = ir_i32(b, parts[i].constant);
        previous = &parts[i];
    }
    struct ir_value *address = layout_choose(b, &kind->unit, reg, &kind->ptx, &rows);
    address = ir_add(b, address, layout_choose(b, &kind->unit, reg, &kind->ptx, &uniform));
    return ir_add(b, address, layout_choose(b, &kind->unit, reg, &kind->ptx, &constants));
}

bool tiles_load_directly(const struct tiles *tiles, const struct tile_kind *kind,
                         const struct tile *ptx, struct tile *unit)
{
    struct ir_value *last = last_load(tiles->order, ptx);
    if (!last || (kind->ptx.lane[5] == WARP && !tiles_is_full(tiles, last->block)))
        return false;
    struct ir_builder b = ir_builder_before(last);
    unsigned together = kind->unit.reg[0] != WORD0 ? 1 : kind->unit.reg[1] != WORD1 ? 2 : 4;
    for (unsigned reg = 0; reg < layout_register_count(&kind->unit); reg += together) {
        struct ir_value *load =
            ir_load(&b, (struct ir_place){IR_SHARED, address_of_word(tiles, &b, kind, ptx, reg)},
                    IR_I32, together);
        for (unsigned i = 0; i < together; i++)
            unit->registers[reg + i] = &load->parts[i];
    }
    return true;
}
