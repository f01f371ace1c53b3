/* Gives products to WMMA or MFMA. Two that share their A make one tile of 16 x 16.
 *
 * These instructions ignore the mask of active lanes. So on wave64 they serve only where both warps
 * go the same way, and a wave with one warp runs a copy of the kernel that does without. */
#include "ir/copy.h"
#include "ir/matrix/tiles.h"
#include "ir/matrix/unit.h"
#include "ir/schedule/need.h"

struct pair {
    struct ir_value *products[2];         /* the second is NULL, or comes later */
    struct tile_kind rows, columns, sums; /* A, B, and C and D */
    const struct matrix_instruction *instruction;
    struct ir_value *steps[2][MOST_TILE_REGISTERS]; /* for each warp, along k */
    unsigned step_count;
};

struct mapping {
    struct arena *arena;
    const struct ir_options *options;
    struct tiles tiles;
    VEC(struct pair) pairs;
};

static const struct matrix_instruction instructions[] = {
#define MATRIX(unit, element, words, operand_bits, flushes, intrinsic) \
    {IR_##unit, element, words, flushes},
#include "ir/matrix/instructions.def"
#undef MATRIX
};

static bool is_byte(unsigned element)
{
    return element == IR_ELEMENT_S8 || element == IR_ELEMENT_U8;
}

/* An instruction that would flush gives way to the one for f32, on widened elements. */
static const struct matrix_instruction *instruction_for(const struct ir_options *options,
                                                        struct ir_product product)
{
    unsigned element = product.a_element;
    if (is_byte(element) && is_byte(product.b_element) && options->target->wave_size == 32)
        element = product.b_element = IR_ELEMENT_S8; /* WMMA is told each factor's sign */
    if (product.is_sparse || product.rounding != IR_NEAREST || element != product.b_element ||
        product.words > 16)
        return NULL;
    for (const struct matrix_instruction *row = instructions;
         row < instructions + COUNT_OF(instructions); row++) {
        if (row->unit != options->target->matrix_unit || row->element != element)
            continue;
        if (!row->flushes || options->flushing_mfma)
            return row;
        element = FLOAT_F32;
    }
    return NULL;
}

static bool is_product(const struct ir_value *inst)
{
    return inst->op == IR_MATRIX_PRODUCT;
}

/* ---- Pairing ---- */

static bool share_a(const struct ir_value *first, const struct ir_value *second)
{
    bool is_same = first->attr.imm == second->attr.imm;
    for (unsigned i = 0; is_same && i < ir_product_a_count(ir_product_of(first)); i++)
        is_same = ir_operand(first, i) == ir_operand(second, i);
    return is_same;
}

/* `moved_to` has, by id, the place in the order that a pair's first product takes. */
static bool can_wait_for(const struct ir_value *first, const struct ir_value *second,
                         const uint32_t *order, const uint32_t *moved_to)
{
    for (unsigned i = 0; i < first->part_count; i++) {
        IR_EACH_USE (use, &first->parts[i]) {
            if (use->user->block == first->block && use->user->op != IR_PHI &&
                max_u64(moved_to[use->user->id], order[use->user->id]) <= order[second->id])
                return false;
        }
    }
    return true;
}

static void find_pairs(struct mapping *m, struct ir_function *fn, ir_value_list products)
{
    enum { FARTHEST_PARTNER = 64 };
    const struct ir_target *target = m->options->target;
    uint32_t *moved_to = ARENA_ARRAY(m->arena, uint32_t, fn->value_count);
    for (uint32_t i = products.count; i--;) {
        struct ir_value *second = products.items[i];
        struct pair pair = {{second},
                            .instruction = instruction_for(m->options, ir_product_of(second))};
        if (moved_to[second->id] || !pair.instruction ||
            (target->wave_size == 64 && !tiles_is_full(&m->tiles, second->block)))
            continue;
        for (uint32_t back = 1; back <= i && back < FARTHEST_PARTNER && !pair.products[1]; back++) {
            struct ir_value *first = products.items[i - back];
            if (first->block != second->block)
                break;
            if (!moved_to[first->id] && share_a(first, second) &&
                can_wait_for(first, second, m->tiles.order, moved_to)) {
                pair.products[0] = first, pair.products[1] = second;
                moved_to[first->id] = m->tiles.order[second->id];
            }
        }
        unsigned words = (unsigned)max_u64(ir_product_of(second).words, pair.instruction->words);
        enum ir_type type = second->parts->type;
        pair.rows = (struct tile_kind){layout_of_ptx_factor(target, words),
                                       layout_of_unit_rows(target, words),
                                       type == IR_F64 ? IR_F64 : IR_I32};
        pair.columns = pair.rows;
        pair.columns.unit = layout_of_unit_columns(target, words, type);
        pair.sums =
            (struct tile_kind){layout_of_ptx_sums(target), layout_of_unit_sums(target), type, true};
        VEC_PUSH(m->arena, &m->pairs, pair);
    }
}

/* ---- The instructions of one pair ---- */

static bool is_widened(const struct pair *pair)
{
    return pair->instruction->element == FLOAT_F32 &&
           ir_product_of(pair->products[0]).a_element != FLOAT_F32;
}

/* A factor's registers for one instruction. */
static unsigned registers_a_step(const struct mapping *m, const struct pair *pair)
{
    const struct ir_target *target = m->options->target;
    return pair->instruction->words /
           (target->matrix_unit == IR_WMMA_GFX11 ? 1 : target->wave_size / 16);
}

/* The operands that come from outside the pair are set later. */
static void add_steps(struct mapping *m, struct pair *pair)
{
    struct ir_product product = ir_product_of(pair->products[0]);
    struct ir_builder b = ir_builder_before(pair->products[pair->products[1] != NULL]);
    unsigned warps = m->options->target->wave_size / 32,
             sum_count = layout_register_count(&pair->sums.unit) / warps;
    unsigned factor_count = 2 * registers_a_step(m, pair);
    pair->step_count = layout_register_count(&pair->rows.unit) / warps / registers_a_step(m, pair)
                       << is_widened(pair);
    struct held_sums held = {pair->sums, .block = b.block};
    for (unsigned warp = 0; warp < warps; warp++) {
        struct ir_value *operands[3 * 8];
        for (unsigned i = 0; i < factor_count + sum_count; i++)
            operands[i] = ir_undefined(b.function, pair->sums.type);
        for (unsigned step = 0; step < pair->step_count; step++) {
            held.ready = pair->steps[warp][step] = ir_emit_parts(
                &b, IR_WAVE_MATRIX, pair->sums.type, sum_count, factor_count + sum_count, operands);
            held.ready->attr.imm = matrix_immediate((unsigned)(pair->instruction - instructions),
                                                    product.b_element == IR_ELEMENT_S8,
                                                    product.a_element == IR_ELEMENT_S8);
            for (unsigned i = 0; i < sum_count; i++)
                held.unit.registers[warp * sum_count + i] = operands[factor_count + i] =
                    &held.ready->parts[i];
        }
    }
    for (unsigned half = 0; half < 2 && pair->products[half]; half++) {
        for (unsigned i = 0; i < pair->products[half]->part_count; i++)
            held.ptx.registers[4 * half + i] = &pair->products[half]->parts[i];
    }
    tiles_hold(&m->tiles, held);
}

/* A, B and C in PTX's layout. Words that the product lacks are zero. */
static void gather_operands(const struct pair *pair, struct tile tiles[3])
{
    struct ir_product product = ir_product_of(pair->products[0]);
    unsigned halves = product.rows / 8u, a_count = ir_product_a_count(product),
             b_count = ir_product_b_count(product);
    struct ir_value *zero = ir_constant(pair->products[0]->block->function, pair->rows.type, 0);
    for (unsigned i = 0; i < layout_register_count(&pair->rows.ptx); i++) {
        unsigned half = i % 2, index = i / 2;
        if (half < halves)
            tiles[0].registers[i] =
                index < b_count ? ir_operand(pair->products[0], index * halves + half) : zero;
        if (pair->products[half])
            tiles[1].registers[i] =
                index < b_count ? ir_operand(pair->products[half], a_count + index) : zero;
    }
    for (unsigned half = 0; half < 2 && pair->products[half]; half++) {
        for (unsigned i = 0; i < 2 * halves; i++)
            tiles[2].registers[4 * half + i] =
                ir_operand(pair->products[half], a_count + b_count + i);
    }
}

static void connect_steps(struct mapping *m, const struct pair *pair)
{
    struct tile tiles[3] = {0};
    gather_operands(pair, tiles);
    for (unsigned i = 0; i < 3; i++)
        tiles[i] = tiles_convert(&m->tiles,
                                 i == 0   ? &pair->rows
                                 : i == 1 ? &pair->columns
                                          : &pair->sums,
                                 tiles[i], pair->steps[0][0]);

    unsigned warps = m->options->target->wave_size / 32, per_step = registers_a_step(m, pair);
    for (unsigned index = 0; index < warps * pair->step_count; index++) {
        unsigned warp = index / pair->step_count, step = index % pair->step_count;
        struct ir_value *inst = pair->steps[warp][step];
        struct ir_builder b = ir_builder_before(inst);
        for (unsigned i = 0; i < 2 * per_step; i++) {
            struct ir_value *word =
                tiles[i < per_step]
                    .registers[(index >> is_widened(pair)) * per_step + i % per_step];
            if (pair->instruction->element == FLOAT_F32)
                word = ir_float_element(&b, word, ir_product_of(pair->products[0]).a_element,
                                        index % 2);
            ir_set_operand(inst, i, word);
        }
        for (unsigned i = 0; step == 0 && i < inst->part_count; i++)
            ir_set_operand(inst, 2 * per_step + i, tiles[2].registers[warp * inst->part_count + i]);
    }
}

/* ---- The pass ---- */

static bool has_only_full_waves(const struct ir_module *module, const struct ir_target *target)
{
    const uint32_t *block = module->required_block;
    return target->wave_size == 32 || (block[0] && block[0] * block[1] * block[2] % 64 == 0);
}

static void mark_as_rare(struct ir_value *inst)
{
    struct ir_product product = ir_product_of(inst);
    product.is_rare = true;
    memcpy(&inst->attr.imm, &product, sizeof product);
}

/* Returns the copy's entry. */
static struct ir_block *copy_kernel(struct arena *arena, struct ir_function *fn)
{
    struct ir_copy copy = ir_copy_start(arena, fn, fn);
    ir_copy_body(&copy, fn, fn->last_block);
    for (struct ir_block *block = copy.blocks[fn->entry->id]; block; block = block->next) {
        IR_EACH_INST (inst, block) {
            if (is_product(inst))
                mark_as_rare(inst);
        }
    }
    return copy.blocks[fn->entry->id];
}

static void send_partial_waves_to(struct ir_function *fn, struct ir_block *copy)
{
    struct ir_block *rest = ir_split_block(fn->entry->first);
    struct ir_builder b = ir_builder_at_end(fn->entry);
    b.loc = fn->loc;
    struct ir_value *lanes = ir_convert(&b, IR_WAVE_BALLOT, ir_bool(&b, true), IR_I64);
    ir_branch(&b, ir_icmp_imm(&b, IR_EQ, lanes, UINT64_MAX), rest, copy);
}

bool ir_use_matrix_unit(struct ir_function *fn, struct ir_pass_context *context)
{
    struct mapping m = {context->scratch, context->options};
    const struct ir_target *target = m.options->target;
    ir_value_list products = ir_collect(m.arena, fn, is_product);
    if (!products.count || !target->matrix_unit)
        return false;
    m.tiles = tiles_start(m.arena, fn, target);
    find_pairs(&m, fn, products);
    if (!m.pairs.count)
        return false;

    struct ir_block *copy =
        has_only_full_waves(fn->module, target) ? NULL : copy_kernel(m.arena, fn);
    VEC_EACH (pair, &m.pairs)
        add_steps(&m, pair);
    for (uint32_t i = m.pairs.count; i--;)
        connect_steps(&m, &m.pairs.items[i]);
    tiles_release(&m.tiles);
    VEC_EACH (pair, &m.pairs) {
        for (unsigned half = 0; half < 2 && pair->products[half]; half++)
            ir_remove(pair->products[half]);
    }
    if (copy)
        send_partial_waves_to(fn, copy);
    return true;
}
