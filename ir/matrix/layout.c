#include "ir/matrix/layout.h"

static unsigned register_bits(const struct layout *layout)
{
    return (unsigned)strnlen((const char *)layout->reg, sizeof layout->reg);
}

unsigned layout_register_count(const struct layout *layout)
{
    return 1u << register_bits(layout);
}

static uint8_t warp_bit(const struct ir_target *target)
{
    return target->wave_size == 64 ? WARP : NO_BIT;
}

static uint8_t word_bit(unsigned index, unsigned words)
{
    return 1u << index < words ? WORD0 + index : NO_BIT;
}

struct layout layout_of_ptx_factor(const struct ir_target *target, unsigned words)
{
    return (struct layout){{WORD0, WORD1, ROW0, ROW1, ROW2, warp_bit(target)},
                           {ROW3, word_bit(2, words), word_bit(3, words)}};
}

/* RDNA 3 wants all of k in both halves of the wave. */
struct layout layout_of_unit_rows(const struct ir_target *target, unsigned words,
                                  enum k_order order)
{
    struct layout layout = {{ROW0, ROW1, ROW2, ROW3}};
    unsigned in_lanes = target->matrix_unit == IR_WMMA_GFX11 ? 0 : target->wave_size / 32;
    unsigned bits = (unsigned)__builtin_ctz(words), count = 0;
    unsigned first_in_lanes = (order == K_BY_ROWS ? bits : 2) - in_lanes;
    for (unsigned i = 0; i < bits; i++) {
        if (i - first_in_lanes < in_lanes)
            layout.lane[4 + i - first_in_lanes] = WORD0 + i;
        else
            layout.reg[count++] = WORD0 + i;
    }
    if (target->wave_size == 64)
        layout.reg[count] = WARP;
    return layout;
}

/* The unit's A is PTX's B, with its lines in an order that makes a lane's registers hold columns 0,
 * 1, 8 and 9 of the sums, as in PTX. One bit is then left to trade between lanes and registers. */
struct layout layout_of_unit_columns(const struct ir_target *target, unsigned words,
                                     enum k_order order, enum ir_type type)
{
    static const uint8_t odd_in_lanes[] = {ROW2, ROW0, ROW3, ROW1},
                         low_in_lanes[] = {ROW1, ROW2, ROW0, ROW3},
                         high_in_lanes[] = {ROW0, ROW3, ROW1, ROW2};
    struct layout layout = layout_of_unit_rows(target, words, order);
    memcpy(layout.lane,
           target->matrix_unit == IR_WMMA_GFX11 ? odd_in_lanes
           : type == IR_F64                     ? low_in_lanes
                                                : high_in_lanes,
           4);
    return layout;
}

struct layout layout_of_ptx_pair(const struct ir_target *target)
{
    return (struct layout){{COLUMN1, COLUMN2, ROW0, ROW1, ROW2, warp_bit(target)}, {ROW3}};
}

struct layout layout_of_unit_pair(const struct ir_target *target)
{
    if (target->wave_size == 32)
        return (struct layout){{ROW0, ROW1, ROW2, ROW3, COLUMN2}, {COLUMN1}};
    return (struct layout){{ROW0, ROW1, ROW2, ROW3, COLUMN1, COLUMN2}, {WARP}};
}

/* -1 where it is absent. */
static int position_of(const uint8_t *bits, unsigned count, uint8_t bit)
{
    const uint8_t *found = bit == NO_BIT ? NULL : memchr(bits, bit, count);
    return found ? (int)(found - bits) : -1;
}

static struct ir_value *wave_lane(struct ir_builder *b)
{
    return ir_emit(b, IR_WAVE_LANE, IR_I32, 0, NULL);
}

struct ir_value *layout_number(struct ir_builder *b, const struct layout *to, unsigned reg,
                               const uint8_t *bits, unsigned count)
{
    enum { FARTHEST = 8 };
    unsigned constant = 0, masks[2 * FARTHEST] = {0}; /* the lane's bits, by how far they move */
    for (unsigned i = 0; i < count; i++) {
        int in_lane = position_of(to->lane, sizeof to->lane, bits[i]),
            in_register = position_of(to->reg, sizeof to->reg, bits[i]);
        if (in_lane >= 0)
            masks[FARTHEST + (int)i - in_lane] |= 1u << in_lane;
        else if (in_register >= 0)
            constant |= (reg >> in_register & 1) << i;
    }
    struct ir_value *number = ir_i32(b, 0);
    for (int shift = -FARTHEST; shift < FARTHEST; shift++) {
        if (!masks[FARTHEST + shift])
            continue;
        struct ir_value *piece = ir_and_imm(b, wave_lane(b), masks[FARTHEST + shift]);
        number = ir_or(b, number,
                       shift < 0 ? ir_lshr_imm(b, piece, -shift) : ir_shl_imm(b, piece, shift));
    }
    return ir_add_imm(b, number, constant);
}

struct ir_value *layout_has_bit(struct ir_builder *b, const struct layout *layout, uint8_t bit)
{
    unsigned position = (unsigned)position_of(layout->lane, sizeof layout->lane, bit);
    return ir_icmp_imm(b, IR_NE, ir_and_imm(b, wave_lane(b), 1u << position), 0);
}

bool layout_draws_on(const struct layout *to, unsigned reg, const struct layout *from,
                     unsigned source)
{
    for (unsigned i = 0; i < register_bits(from); i++) {
        int position = position_of(to->reg, sizeof to->reg, from->reg[i]);
        if (position >= 0 && (reg >> position ^ source >> i) & 1)
            return false;
    }
    return true;
}

struct ir_value *layout_choose(struct ir_builder *b, const struct layout *to, unsigned reg,
                               const struct layout *from, const struct tile *choices)
{
    struct ir_value *left[MOST_TILE_REGISTERS] = {0};
    for (unsigned i = 0; i < layout_register_count(from); i++)
        left[i] = layout_draws_on(to, reg, from, i) ? choices->registers[i] : NULL;
    for (unsigned bit = register_bits(from); bit--;) {
        for (unsigned i = 0; i < 1u << bit; i++) {
            struct ir_value *low = left[i], *high = left[i + (1u << bit)];
            if (low && high && low != high)
                left[i] = ir_select(b, layout_has_bit(b, to, from->reg[bit]), high, low);
            else
                left[i] = low ? low : high;
        }
    }
    return left[0];
}

struct ir_value *layout_permute(struct ir_builder *b, struct ir_value *value, struct ir_value *from)
{
    if (ir_is_const(value) || value->op == IR_UNDEF)
        return value;
    unsigned bits = ir_type_bits(value->type), count = bits / 32;
    if (!count) {
        struct ir_value *word = layout_permute(b, ir_resize(b, ir_as_int(b, value), IR_I32), from);
        return ir_bitcast(b, ir_resize(b, word, ir_int_type(bits)), value->type);
    }
    struct ir_value *index = ir_shl_imm(b, from, 2), *words[2];
    for (unsigned i = 0; i < count; i++) {
        words[i] = ir_binary(b, IR_WAVE_PERMUTE, ir_extract(b, value, 32 * i, IR_I32), index);
        words[i]->attr.flags = IR_ALIGNED;
    }
    return ir_bitcast(b, ir_pack(b, words, count), value->type);
}

struct ir_value *layout_convert(struct ir_builder *b, const struct layout *to, unsigned reg,
                                const struct layout *from, const struct tile *tile,
                                enum ir_type type)
{
    struct ir_value *lane = layout_number(b, to, reg, from->lane, sizeof from->lane);
    struct tile moved = {0};
    for (unsigned i = 0; i < layout_register_count(from); i++) {
        if (tile->registers[i] && layout_draws_on(to, reg, from, i))
            moved.registers[i] = layout_permute(b, ir_bitcast(b, tile->registers[i], type), lane);
    }
    struct ir_value *chosen = layout_choose(b, to, reg, from, &moved);
    return chosen ? chosen : ir_const(b, type, 0);
}

static struct tile swap_if(struct ir_builder *b, struct ir_value *swaps, const struct tile *pair)
{
    struct tile swapped = {0};
    for (unsigned i = 0; i < 2; i++)
        swapped.registers[i] = ir_select(b, swaps, pair->registers[!i], pair->registers[i]);
    return swapped;
}

/* One bit moves from registers to lanes, and another the other way. With the registers sorted by
 * the sum of those two bits, each takes one permutation. */
struct tile layout_convert_pair(struct ir_builder *b, const struct layout *to,
                                const struct layout *from, const struct tile *pair)
{
    struct tile moved = {0};
    struct ir_value *low = pair->registers[0], *high = pair->registers[1];
    if (low == high || high->op == IR_UNDEF) {
        for (unsigned i = 0; i < 2; i++)
            moved.registers[i] = layout_convert(b, to, i, from, &(struct tile){{low}}, low->type);
        return moved;
    }
    struct tile sorted = swap_if(b, layout_has_bit(b, from, to->reg[0]), pair);
    struct ir_value *is_high = layout_has_bit(b, to, from->reg[0]);
    struct tile lanes = {0};
    for (unsigned i = 0; i < 2; i++)
        lanes.registers[i] = layout_number(b, to, i, from->lane, sizeof from->lane);
    lanes = swap_if(b, is_high, &lanes);
    for (unsigned i = 0; i < 2; i++)
        moved.registers[i] = layout_permute(b, sorted.registers[i], lanes.registers[i]);
    return swap_if(b, is_high, &moved);
}
