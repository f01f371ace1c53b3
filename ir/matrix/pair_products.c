/* Two products of 8 columns that share their A make one tile of 16 x 16. To stand together, the
 * first waits for the second if nothing needs it before, or else the second comes forward with the
 * loads and the arithmetic that it needs. */
#include "ir/matrix/tiles.h"

enum { FARTHEST_PARTNER = 128, MOST_HOISTED = 64, LONGEST_SEARCH = 4096 };

struct pairing {
    struct tiles *tiles;
    const ir_value_list *products;
    struct ir_value **partners;
    struct bitset paired; /* by id */
};

static bool may_pair(const struct pairing *p, const struct ir_value *first,
                     const struct ir_value *second)
{
    bool is_same = first->attr.imm == second->attr.imm && first->block == second->block &&
                   !bitset_has(p->paired, first->id) && !bitset_has(p->paired, second->id);
    for (unsigned i = 0; is_same && i < ir_product_a_count(ir_product_of(first)); i++)
        is_same = ir_operand(first, i) == ir_operand(second, i);
    return is_same;
}

static void pair_up(struct pairing *p, struct ir_value *first, struct ir_value *second)
{
    p->partners[first->id] = second;
    bitset_add(p->paired, first->id);
    bitset_add(p->paired, second->id);
}

static void move_before(struct tiles *tiles, struct ir_value *inst, struct ir_value *before)
{
    ir_insert(before->block, before, inst);
    tiles->order[inst->id] = tiles->order[before->id];
}

static bool can_wait_for(const uint32_t *order, const struct ir_value *first,
                         const struct ir_value *second)
{
    for (unsigned i = 0; i < first->part_count; i++) {
        IR_EACH_USE (use, &first->parts[i]) {
            if (use->user->block == first->block && use->user->op != IR_PHI &&
                order[use->user->id] <= order[second->id])
                return false;
        }
    }
    return true;
}

static void sink_first(struct pairing *p, uint32_t index)
{
    struct ir_value *second = p->products->items[index];
    for (uint32_t back = 1; back <= index && back < FARTHEST_PARTNER; back++) {
        struct ir_value *first = p->products->items[index - back];
        if (!may_pair(p, first, second))
            continue;
        if (can_wait_for(p->tiles->order, first, second)) {
            move_before(p->tiles, first, second);
            pair_up(p, first, second);
        }
        return;
    }
}

struct hoisting {
    struct tiles *tiles;
    struct ir_value *first;
    uint32_t first_write; /* the place in the order beyond which loads must stay */
    struct ir_value *list[MOST_HOISTED];
    unsigned count, visits;
};

static bool collect(struct hoisting *h, struct ir_value *user)
{
    const uint32_t *order = h->tiles->order;
    for (uint32_t i = 0; i < user->operand_count; i++) {
        struct ir_value *inst = ir_definer(ir_operand(user, i));
        if (inst == h->first)
            return false;
        if (inst->block != h->first->block || order[inst->id] <= order[h->first->id])
            continue;
        bool is_load = (inst->op == IR_MATRIX_LOAD || tiles_is_plain_load(inst)) &&
                       order[inst->id] < h->first_write;
        if (!(is_load || ir_is(inst, OP_PURE)) || h->visits++ == MOST_HOISTED || !collect(h, inst))
            return false;
        h->list[h->count++] = inst;
    }
    return true;
}

static bool hoist(struct tiles *tiles, struct ir_value *first, struct ir_value *second)
{
    struct hoisting h = {tiles, first};
    struct ir_value *sync = NULL, *inst = first;
    for (unsigned steps = 0; inst != second && !tiles_may_write_shared(inst); inst = inst->next) {
        if (steps++ == LONGEST_SEARCH)
            return false;
        sync = inst->op == IR_WARP_SYNC ? inst : sync;
    }
    h.first_write = tiles->order[inst->id];
    if (!collect(&h, second))
        return false;
    /* The loads may count on it to see the stores of other lanes. */
    if (sync) {
        struct ir_builder b = ir_builder_before(first);
        ir_convert(&b, IR_WARP_SYNC, ir_i32(&b, UINT32_MAX), IR_VOID)->attr.flags = IR_ALIGNED;
    }
    for (unsigned i = 0; i < h.count; i++) {
        if (tiles->order[h.list[i]->id] > tiles->order[first->id])
            move_before(tiles, h.list[i], first);
    }
    ir_insert(first->block, first->next, second);
    tiles->order[second->id] = tiles->order[first->id];
    return true;
}

static void hoist_second(struct pairing *p, uint32_t index)
{
    struct ir_value *first = p->products->items[index];
    for (uint32_t i = index + 1; i < p->products->count && i - index < FARTHEST_PARTNER; i++) {
        struct ir_value *second = p->products->items[i];
        if (!may_pair(p, first, second))
            continue;
        if (hoist(p->tiles, first, second))
            pair_up(p, first, second);
        return;
    }
}

struct ir_value **tiles_pair_products(struct tiles *tiles, const ir_value_list *products)
{
    struct pairing p = {tiles, products,
                        ARENA_ARRAY(tiles->arena, struct ir_value *, tiles->known_values),
                        bitset_new(tiles->arena, tiles->known_values)};
    for (uint32_t i = products->count; i--;)
        sink_first(&p, i);
    for (uint32_t i = 0; i < products->count; i++)
        hoist_second(&p, i);
    tiles_number(tiles);
    return p.partners;
}
