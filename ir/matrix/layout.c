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

struct layout layout_of_ptx_sums(const struct ir_target *target)
{
    return (struct layout){{COLUMN1, COLUMN2, ROW0, ROW1, ROW2, warp_bit(target)},
                           {COLUMN0, ROW3, COLUMN3}};
}

/* The order of k is free if A and B agree on it. Lanes take its high bits, so that a lane's words
 * lie together in memory. RDNA 3 wants all of k in both halves of the wave. */
struct layout layout_of_unit_rows(const struct ir_target *target, unsigned words)
{
    struct layout layout = {{ROW0, ROW1, ROW2, ROW3}};
    unsigned in_lanes = target->matrix_unit == IR_WMMA_GFX11 ? 0 : target->wave_size / 32;
    unsigned in_registers = (unsigned)__builtin_ctz(words) - in_lanes;
    for (unsigned i = 0; i < in_registers; i++)
        layout.reg[i] = WORD0 + i;
    for (unsigned i = 0; i < in_lanes; i++)
        layout.lane[4 + i] = WORD0 + in_registers + i;
    if (target->wave_size == 64)
        layout.reg[in_registers] = WARP;
    return layout;
}

/* The unit's A is PTX's B, with its lines in an order that makes a lane's registers hold columns 0,
 * 1, 8 and 9 of the sums, as in PTX. One bit is then left to trade between lanes and registers. */
struct layout layout_of_unit_columns(const struct ir_target *target, unsigned words,
                                     enum ir_type type)
{
    static const uint8_t odd_in_lanes[] = {ROW2, ROW0, ROW3, ROW1},
                         low_in_lanes[] = {ROW1, ROW2, ROW0, ROW3},
                         high_in_lanes[] = {ROW0, ROW3, ROW1, ROW2};
    struct layout layout = layout_of_unit_rows(target, words);
    memcpy(layout.lane,
           target->matrix_unit == IR_WMMA_GFX11 ? odd_in_lanes
           : type == IR_F64                     ? low_in_lanes
                                                : high_in_lanes,
           4);
    return layout;
}

struct layout layout_of_unit_sums(const struct ir_target *target)
{
    if (target->wave_size == 32)
        return (struct layout){{ROW0, ROW1, ROW2, ROW3, COLUMN2}, {COLUMN0, COLUMN3, COLUMN1}};
    return (struct layout){{ROW0, ROW1, ROW2, ROW3, COLUMN1, COLUMN2}, {COLUMN0, COLUMN3, WARP}};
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
                left[i] = ir_select(
                    b, ir_icmp_imm(b, IR_NE, layout_number(b, to, reg, &from->reg[bit], 1), 0),
                    high, low);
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
    unsigned count = ir_type_bits(value->type) / 32;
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
