#include "ir/matrix/tiles.h"

#include "support/text.h"

enum { DEEPEST_PHIS = 32 };

struct tiles tiles_start(struct arena *arena, struct ir_function *fn,
                         const struct ir_target *target)
{
    /* PTX promises that a whole warp runs a product, but says nothing of a wave's other warp. */
    bool is_one_warp = target->wave_size == 32;
    struct tiles tiles = {arena, ir_find_dominators(arena, fn)};
    tiles.loops = ir_find_loops(arena, fn, &tiles.dom);
    tiles.uniformity = ir_find_uniformity(
        arena, fn, (struct ir_uniformity_options){target->wave_size, is_one_warp});
    tiles.order = ARENA_ARRAY(arena, uint32_t, fn->value_count);
    uint32_t count = 0;
    IR_EACH_BLOCK (block, fn) {
        IR_EACH_INST (inst, block)
            tiles.order[inst->id] = ++count;
    }
    return tiles;
}

struct ir_builder tiles_builder_after(struct ir_value *value)
{
    struct ir_value *inst = ir_definer(value);
    return ir_builder_before(inst->op == IR_PHI ? ir_after_phis(inst->block) : inst->next);
}

void tiles_hold(struct tiles *tiles, struct held_sums sums)
{
    struct held_sums *held = arena_copy(tiles->arena, &sums, sizeof sums);
    VEC_PUSH(tiles->arena, &tiles->held, held);
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        if (sums.ptx.registers[i])
            map_put_pointer(tiles->arena, &tiles->holders, sums.ptx.registers[i], held);
    }
}

static const struct tile *find_held(const struct tiles *tiles, const struct tile *ptx,
                                    enum ir_type type)
{
    const struct held_sums *held = map_get_pointer(&tiles->holders, ptx->registers[0]);
    for (unsigned i = 0; held && i < MOST_TILE_REGISTERS; i++) {
        if (ptx->registers[i] && ptx->registers[i] != held->ptx.registers[i])
            return NULL;
    }
    return held && held->kind.type == type ? &held->unit : NULL;
}

/* The block whose phis make up the tile, if the whole wave enters it by one edge at a time. */
static struct ir_block *block_of_phis(const struct tiles *tiles, const struct tile *ptx)
{
    struct ir_block *block = ptx->registers[0]->block;
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        const struct ir_value *value = ptx->registers[i];
        if (value && (value->op != IR_PHI || value->block != block ||
                      map_get_pointer(&tiles->holders, value)))
            return NULL;
    }
    VEC_EACH (predecessor, &block->predecessors) {
        if (!tiles_is_full(tiles, *predecessor) || ir_diverges(&tiles->uniformity, *predecessor))
            return NULL;
    }
    return tiles_is_full(tiles, block) ? block : NULL;
}

static struct tile convert(struct tiles *tiles, const struct tile_kind *kind, struct tile ptx,
                           struct ir_value *user, unsigned depth);

static void convert_phis(struct tiles *tiles, const struct tile_kind *kind, const struct tile *ptx,
                         struct tile *unit, unsigned depth)
{
    struct ir_block *block = ptx->registers[0]->block;
    unsigned count = layout_register_count(&kind->unit);
    for (unsigned i = 0; i < count; i++)
        unit->registers[i] = ir_phi(block, kind->type);
    if (kind->is_sums)
        tiles_hold(tiles, (struct held_sums){*kind, *ptx, *unit, block, unit->registers[0]});
    for (uint32_t edge = 0; edge < block->predecessors.count; edge++) {
        struct tile input = {0};
        for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++)
            input.registers[i] = ptx->registers[i] ? ir_operand(ptx->registers[i], edge) : NULL;
        input = convert(tiles, kind, input, block->predecessors.items[edge]->last, depth + 1);
        for (unsigned i = 0; i < count; i++)
            ir_add_operand(block->function, unit->registers[i], input.registers[i]);
    }
}

/* Of the tile's instructions, the one that all the others come before. NULL for constants, and
 * where any is held, since that will be released elsewhere. */
static struct ir_value *last_definer(const struct tiles *tiles, const struct tile *ptx)
{
    struct ir_value *last = NULL;
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        struct ir_value *inst = ptx->registers[i] ? ir_definer(ptx->registers[i]) : NULL;
        const struct held_sums *held =
            inst ? map_get_pointer(&tiles->holders, ptx->registers[i]) : NULL;
        if (held)
            return NULL;
        if (inst && inst->block &&
            (!last ||
             (inst->block == last->block ? tiles->order[inst->id] > tiles->order[last->id]
                                         : ir_dominates(&tiles->dom, last->block, inst->block))))
            last = inst;
    }
    return last;
}

static struct tile convert(struct tiles *tiles, const struct tile_kind *kind, struct tile ptx,
                           struct ir_value *user, unsigned depth)
{
    for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
        while (ptx.registers[i] && ptx.registers[i]->op == IR_BITCAST)
            ptx.registers[i] = ir_operand(ptx.registers[i], 0);
    }
    struct text key = {tiles->arena};
    text_append(&key, &ptx, sizeof ptx);
    text_append(&key, &kind->unit, sizeof kind->unit);
    text_append(&key, &kind->type, sizeof kind->type);
    const struct tile *known = kind->is_sums ? find_held(tiles, &ptx, kind->type) : NULL;
    if (known || (known = map_get(&tiles->converted, key.data, key.size)))
        return *known;

    struct tile *unit = ARENA_NEW(tiles->arena, struct tile);
    struct ir_value *last = last_definer(tiles, &ptx);
    bool is_through_phis = depth < DEEPEST_PHIS && block_of_phis(tiles, &ptx);
    bool is_loaded = !kind->is_sums && tiles_load_directly(tiles, kind, &ptx, unit);
    bool is_at_definition =
        last && tiles_is_full(tiles, last->block) &&
        ir_loop_depth(&tiles->loops, last->block) <= ir_loop_depth(&tiles->loops, user->block);
    if (is_through_phis || is_loaded || is_at_definition)
        map_insert(tiles->arena, &tiles->converted, key.data, key.size)->value = unit;
    if (is_through_phis) {
        convert_phis(tiles, kind, &ptx, unit, depth);
    } else if (!is_loaded) {
        struct ir_builder b =
            is_at_definition ? tiles_builder_after(last) : ir_builder_before(user);
        for (unsigned i = 0; i < layout_register_count(&kind->unit); i++)
            unit->registers[i] = layout_convert(&b, &kind->unit, i, &kind->ptx, &ptx, kind->type);
    }
    return *unit;
}

struct tile tiles_convert(struct tiles *tiles, const struct tile_kind *kind, struct tile ptx,
                          struct ir_value *user)
{
    return convert(tiles, kind, ptx, user, 0);
}

/* As late as the whole wave is still together, but in no deeper loop. */
static struct ir_block *place_to_release(const struct tiles *tiles, const struct held_sums *held,
                                         struct ir_block *block)
{
    while (block != held->block &&
           (!tiles_is_full(tiles, block) ||
            ir_loop_depth(&tiles->loops, block) > ir_loop_depth(&tiles->loops, held->block)))
        block = tiles->dom.parent[block->id];
    return block;
}

static void release_register(const struct tiles *tiles, const struct held_sums *held,
                             unsigned index)
{
    struct ir_value *value = held->ptx.registers[index];
    struct map by_block = {0};
    IR_EACH_USE (use, value) {
        struct ir_block *block = place_to_release(tiles, held, ir_use_block(use));
        if (!map_get_pointer(&by_block, block)) {
            struct ir_builder b = block == held->block ? tiles_builder_after(held->ready)
                                                       : ir_builder_before(ir_after_phis(block));
            struct ir_value *released = layout_convert(&b, &held->kind.ptx, index, &held->kind.unit,
                                                       &held->unit, held->kind.type);
            map_put_pointer(tiles->arena, &by_block, block, ir_bitcast(&b, released, value->type));
        }
        ir_set_use(use, map_get_pointer(&by_block, block));
    }
}

static struct ir_value *phi_that_takes(struct ir_value *value, const struct ir_block *block,
                                       uint32_t edge)
{
    IR_EACH_USE (use, value) {
        if (use->user->op == IR_PHI && use->user->block == block &&
            use == &use->user->operands[edge])
            return use->user;
        struct ir_value *phi =
            use->user->op == IR_BITCAST ? phi_that_takes(use->user, block, edge) : NULL;
        if (phi)
            return phi;
    }
    return NULL;
}

/* Sums that leave a loop through phis would otherwise be released inside it. */
static void follow_into_phis(struct tiles *tiles, const struct held_sums *held,
                             struct ir_value *first)
{
    IR_EACH_USE (use, first) {
        if (use->user->op == IR_BITCAST)
            follow_into_phis(tiles, held, use->user);
        if (use->user->op != IR_PHI)
            continue;
        struct tile phis = {0};
        bool is_whole = true;
        for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
            if (held->ptx.registers[i])
                is_whole &= (phis.registers[i] =
                                 phi_that_takes(held->ptx.registers[i], use->user->block,
                                                (uint32_t)(use - use->user->operands))) != NULL;
        }
        if (is_whole && block_of_phis(tiles, &phis))
            tiles_convert(tiles, &held->kind, phis, use->user);
    }
}

/* What gave the PTX values is left without operands or uses. */
void tiles_release(struct tiles *tiles)
{
    for (uint32_t i = 0; i < tiles->held.count; i++)
        follow_into_phis(tiles, tiles->held.items[i], tiles->held.items[i]->ptx.registers[0]);
    MAP_EACH (entry, &tiles->holders) {
        struct ir_value *inst;
        memcpy(&inst, entry->key, sizeof inst);
        inst = ir_definer(inst);
        for (uint32_t i = 0; i < inst->operand_count; i++)
            ir_set_operand(inst, i, ir_undefined(inst->block->function, ir_operand(inst, i)->type));
    }
    VEC_EACH (held, &tiles->held) {
        for (unsigned i = 0; i < MOST_TILE_REGISTERS; i++) {
            if ((*held)->ptx.registers[i])
                release_register(tiles, *held, i);
        }
    }
}
