/* Folds a change of layout into the loads from shared memory: lanes exchange addresses instead of
 * data, and mostly do so once, outside the loop. */
#include "ir/matrix/tiles.h"

enum { LONGEST_SEARCH = 2048, SEARCH_DEPTH = 4, LARGEST_INVARIANT = 24 };

enum source_kind { NOT_LOADED, PLAIN, MATRIX, TRANSPOSED };

/* An address, as a part that differs between lanes, one that does not, and a constant. */
struct source {
    struct ir_value *varying, *uniform;
    uint32_t constant;
    uint32_t first_lane; /* for ldmatrix, the lane that has the address of the matrix's first row */
};

/* Equal ones need the same exchange. Constants count from that of the first source. */
struct exchange {
    struct source sources[MOST_TILE_REGISTERS / 2];
    struct ir_block *block;
    struct tile_kind kind;
    uint32_t source_kind, reg;
};

static enum source_kind kind_of(struct ir_value *value)
{
    const struct ir_value *load = ir_definer(value);
    if (load->op == IR_MATRIX_LOAD)
        return load->attr.imm ? TRANSPOSED : MATRIX;
    return tiles_is_plain_load(load) && !load->attr.variable ? PLAIN : NOT_LOADED;
}

/* The last of the tile's loads, if nothing writes shared memory between them. */
static struct ir_value *last_load(const struct tiles *tiles, const struct tile *ptx)
{
    enum source_kind kind = kind_of(ptx->registers[0]);
    struct ir_value *first = ir_definer(ptx->registers[0]), *last = first;
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        struct ir_value *load = ptx->registers[i] ? ir_definer(ptx->registers[i]) : last;
        if (!kind || load->block != last->block ||
            (ptx->registers[i] && (kind_of(ptx->registers[i]) != kind ||
                                   ptx->registers[i]->type != ptx->registers[0]->type)))
            return NULL;
        first = tiles->order[load->id] < tiles->order[first->id] ? load : first;
        last = tiles->order[load->id] > tiles->order[last->id] ? load : last;
    }
    for (unsigned steps = 0; first != last; first = first->next) {
        if (tiles_may_write_shared(first) || steps == LONGEST_SEARCH)
            return NULL;
        steps += first->id < tiles->known_values;
    }
    return tiles_is_full(tiles, last->block) ? last : NULL;
}

bool tiles_can_load(const struct tiles *tiles, const struct tile *ptx)
{
    return last_load(tiles, ptx);
}

static struct source split_address(const struct tiles *tiles, struct ir_value *part)
{
    const struct ir_value *load = part->whole;
    uint32_t index = (uint32_t)part->attr.imm;
    struct source source = {ir_operand(load, 0)};
    if (load->op == IR_LOAD)
        source.constant = (uint32_t)load->attr.imm + index * ir_type_bits(part->type) / 8;
    else
        source.first_lane = 8 * index;
    for (unsigned depth = 0; depth < SEARCH_DEPTH && source.varying->op == IR_ADD; depth++) {
        struct ir_value *left = ir_operand(source.varying, 0),
                        *right = ir_operand(source.varying, 1);
        if (ir_is_const(right))
            source.constant += (uint32_t)ir_const_bits(right), source.varying = left;
        else if (!source.uniform && tiles_is_uniform(tiles, right) && right->op != IR_ADDRESS)
            source.uniform = right, source.varying = left;
        else if (!source.uniform && tiles_is_uniform(tiles, left) && left->op != IR_ADDRESS)
            source.uniform = left, source.varying = right;
        else
            break;
    }
    return source;
}

/* ---- Exchanging addresses ---- */

static bool is_invariant(const struct tiles *tiles, const struct ir_loop *loop,
                         struct ir_value *value, unsigned *budget)
{
    const struct ir_value *inst = ir_definer(value);
    if (!inst->block || !ir_loop_contains(&tiles->loops, loop, inst->block))
        return true;
    if (!*budget || !ir_is(inst, OP_PURE) || ir_is(inst, OP_COSTLY))
        return false;
    --*budget;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        if (!is_invariant(tiles, loop, ir_operand(inst, i), budget))
            return false;
    }
    return true;
}

/* The value, computed again if it does not exist yet where the builder stands. */
static struct ir_value *bring_to(const struct tiles *tiles, struct ir_builder *b,
                                 struct ir_value *value)
{
    const struct ir_block *home = ir_definer(value)->block;
    if (!home || ir_dominates(&tiles->dom, home, b->block))
        return value;
    struct ir_value *copy = ir_clone(b->function, value);
    for (uint32_t i = 0; i < copy->operand_count; i++)
        ir_set_operand(copy, i, bring_to(tiles, b, ir_operand(copy, i)));
    ir_insert(b->block, b->before, copy);
    return copy;
}

/* Before the load's loop if the addresses are the same in each round. nvcc often computes them in
 * the loop all the same. */
static struct ir_builder place_to_exchange(const struct tiles *tiles, const struct exchange *x,
                                           struct ir_block *user)
{
    const struct ir_loop *loop = tiles->loops.innermost[user->id];
    struct ir_block *before = loop ? tiles->dom.parent[loop->header->id] : NULL;
    bool can_leave = loop && tiles_is_full(tiles, before);
    struct tile bases = {0};
    for (unsigned i = 0; i < COUNT_OF(x->sources); i++) {
        bases.registers[i] = x->sources[i].varying;
        can_leave = can_leave &&
                    (!bases.registers[i] ||
                     is_invariant(tiles, loop, bases.registers[i], &(unsigned){LARGEST_INVARIANT}));
    }
    return can_leave ? ir_builder_before(before->last) : tiles_place_for(tiles, &bases, user);
}

/* For ldmatrix, lane 8n + r has the address of row r of matrix n. The lane that PTX gives the
 * element to is 4g + t: it reads word t of row g, or transposed, column g of rows 2t and 2t + 1.
 * Two lanes with neighbouring columns then read one of those rows each: see transpose_halves. */
static struct ir_value *exchange(const struct tiles *tiles, struct ir_builder *b,
                                 const struct exchange *x)
{
    const uint8_t *ptx = x->kind.ptx.lane;
    const struct {
        uint8_t lane[6], byte[4];
    } bits[] = {
        [PLAIN] = {{ptx[0], ptx[1], ptx[2], ptx[3], ptx[4], ptx[5]}},
        [MATRIX] = {{ptx[2], ptx[3], ptx[4], NO_BIT, NO_BIT, ptx[5]},
                    {NO_BIT, NO_BIT, ptx[0], ptx[1]}},
        [TRANSPOSED] = {{ptx[2], ptx[0], ptx[1], NO_BIT, NO_BIT, ptx[5]},
                        {NO_BIT, NO_BIT, ptx[3], ptx[4]}},
    };
    const struct layout *unit = &x->kind.unit;
    struct tile first_lanes = {0}, rows = {0}, constants = {0};
    for (unsigned i = 0; i < COUNT_OF(x->sources); i++) {
        if (x->sources[i].varying) {
            first_lanes.registers[i] = ir_i32(b, x->sources[i].first_lane);
            constants.registers[i] = ir_i32(b, x->sources[i].constant);
        }
    }
    struct ir_value *lane = layout_number(b, unit, x->reg, bits[x->source_kind].lane, 6);
    lane = ir_add(b, lane, layout_choose(b, unit, x->reg, &x->kind.ptx, &first_lanes));
    for (unsigned i = 0; i < COUNT_OF(x->sources); i++) {
        struct ir_value *base = x->sources[i].varying;
        if (base && i && base == x->sources[i - 1].varying)
            rows.registers[i] = rows.registers[i - 1];
        else if (base)
            rows.registers[i] = layout_permute(b, bring_to(tiles, b, base), lane);
    }
    struct ir_value *address = layout_choose(b, unit, x->reg, &x->kind.ptx, &rows);
    address = ir_add(b, address, layout_choose(b, unit, x->reg, &x->kind.ptx, &constants));
    return ir_add(b, address, layout_number(b, unit, x->reg, bits[x->source_kind].byte, 4));
}

/* The bits of a register's number that choose among PTX's registers matter only through those. */
static unsigned without_source_bits(const struct tile_kind *kind, unsigned reg)
{
    for (unsigned i = 0; i < sizeof kind->unit.reg; i++) {
        if (memchr(kind->ptx.reg, kind->unit.reg[i], sizeof kind->ptx.reg))
            reg &= ~(1u << i);
    }
    return reg;
}

/* Where register `reg` lies. */
static struct ir_place find_place(struct tiles *tiles, struct ir_builder *b,
                                  const struct tile_kind *kind, const struct tile *ptx,
                                  unsigned reg)
{
    struct exchange x;
    memset(&x, 0, sizeof x);
    x.kind = *kind, x.source_kind = kind_of(ptx->registers[0]);
    x.reg = without_source_bits(kind, reg);
    struct tile uniform = {0};
    uint32_t offset = 0;
    for (unsigned i = 0, first = UINT32_MAX; i < COUNT_OF(x.sources); i++) {
        if (!ptx->registers[i] || !layout_draws_on(&kind->unit, reg, &kind->ptx, i))
            continue;
        struct source source = split_address(tiles, ptx->registers[i]);
        if (first == UINT32_MAX)
            first = i & ~1u, offset = source.constant;
        uniform.registers[i] = source.uniform ? source.uniform : ir_i32(b, 0);
        x.sources[i - first] =
            (struct source){source.varying, NULL, source.constant - offset, source.first_lane};
    }
    struct ir_builder early = place_to_exchange(tiles, &x, b->block);
    x.block = early.block;
    struct ir_value *address = map_get(&tiles->addresses, &x, sizeof x);
    if (!address)
        map_insert(tiles->arena, &tiles->addresses, &x, sizeof x)->value = address =
            exchange(tiles, &early, &x);
    address = ir_add(b, address, layout_choose(b, &kind->unit, reg, &kind->ptx, &uniform));
    return (struct ir_place){IR_SHARED, address, (int32_t)offset};
}

static uint32_t alignment_of(const struct tile *ptx)
{
    uint32_t bits = 0;
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        const struct ir_value *part = ptx->registers[i];
        if (part)
            bits |=
                part->whole->attr.align | (uint32_t)part->attr.imm * ir_type_bits(part->type) / 8;
    }
    return bits & -bits;
}

/* Each of two lanes has both their columns of one row, and gets its own column of both rows. */
static struct ir_value *transpose_halves(struct ir_builder *b, const struct tile_kind *kind,
                                         struct ir_value *word)
{
    enum { SWAP_NEIGHBOURS = 0xb1, SWAP_PAIRS = 0x4e }; /* as DPP's quad_perm */
    uint8_t odd = kind->ptx.lane[2];
    struct ir_value *other = ir_binary(b, IR_WAVE_DPP, word, ir_undefined(b->function, IR_I32));
    other->attr.imm = kind->unit.lane[0] == odd ? SWAP_NEIGHBOURS : SWAP_PAIRS;
    struct ir_value *bytes = ir_select(b, layout_has_bit(b, &kind->unit, odd),
                                       ir_i32(b, 0x03020706), ir_i32(b, 0x05040100));
    return ir_ternary(b, IR_PERMUTE, other, word, bytes);
}

struct tile tiles_load(struct tiles *tiles, const struct tile_kind *kind, const struct tile *ptx)
{
    struct ir_builder builder = ir_builder_before(last_load(tiles, ptx)), *b = &builder;
    enum source_kind source = kind_of(ptx->registers[0]);
    unsigned together = 1;
    if (source == MATRIX && kind->unit.reg[0] == kind->ptx.lane[0])
        together = kind->unit.reg[1] == kind->ptx.lane[1] ? 4 : 2;
    struct tile unit = {0};
    for (unsigned reg = 0; reg < layout_register_count(&kind->unit); reg += together) {
        struct ir_value *load =
            ir_load(b, find_place(tiles, b, kind, ptx, reg), ptx->registers[0]->type, together);
        if (source == PLAIN)
            load->attr.align = alignment_of(ptx);
        for (unsigned i = 0; i < together; i++)
            unit.registers[reg + i] = &load->parts[i];
        if (source == TRANSPOSED)
            unit.registers[reg] = transpose_halves(b, kind, load->parts);
    }
    return unit;
}
