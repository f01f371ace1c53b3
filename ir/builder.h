/* Adds instructions at a cursor. Set further attributes on the instruction that comes back from
 * ir_emit*, ir_unary, ir_binary, ir_ternary, ir_load and ir_store; those always make a new one.
 *
 * C leaves the order of arguments open, so at most one argument of a call may emit anything.
 * Constants emit nothing. */
#pragma once

#include "ir/edit.h"

struct ir_builder {
    struct ir_function *function;
    struct ir_block *block;
    struct ir_value *before; /* NULL for the end of the block */
    source_loc loc;
};

struct ir_builder ir_builder_before(struct ir_value *inst); /* takes its location too */
struct ir_builder ir_builder_at_end(struct ir_block *block);

static inline void ir_move_to_end(struct ir_builder *b, struct ir_block *block)
{
    b->block = block;
    b->before = NULL;
}

struct ir_value *ir_emit(struct ir_builder *b, enum ir_op op, enum ir_type type, unsigned count,
                         struct ir_value *const *operands);
#define IR_EMIT(b, op, type, ...)                                        \
    ir_emit(b, op, type, COUNT_OF(((struct ir_value *[]){__VA_ARGS__})), \
            (struct ir_value *[]){__VA_ARGS__})

/* For an opcode whose result is PARTS: `part_count` results of one type. */
struct ir_value *ir_emit_parts(struct ir_builder *b, enum ir_op op, enum ir_type part_type,
                               unsigned part_count, unsigned count,
                               struct ir_value *const *operands);

/* The result has the type of `x`. */
struct ir_value *ir_unary(struct ir_builder *b, enum ir_op op, struct ir_value *x);
struct ir_value *ir_binary(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                           struct ir_value *y);
struct ir_value *ir_ternary(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                            struct ir_value *y, struct ir_value *z);

static inline struct ir_value *ir_const(struct ir_builder *b, enum ir_type type, uint64_t bits)
{
    return ir_constant(b->function, type, bits);
}

static inline struct ir_value *ir_i32(struct ir_builder *b, uint32_t bits)
{
    return ir_const(b, IR_I32, bits);
}

static inline struct ir_value *ir_bool(struct ir_builder *b, bool truth)
{
    return ir_const(b, IR_I1, truth);
}

/* ir_add(b, x, y) and ir_add_imm(b, x, 1), and so on. */
#define IR_BINARY_BUILDERS(name, op, right_type)                                             \
    static inline struct ir_value *ir_##name(struct ir_builder *b, struct ir_value *x,       \
                                             struct ir_value *y)                             \
    {                                                                                        \
        return ir_binary(b, op, x, y);                                                       \
    }                                                                                        \
    static inline struct ir_value *ir_##name##_imm(struct ir_builder *b, struct ir_value *x, \
                                                   uint64_t y)                               \
    {                                                                                        \
        return ir_binary(b, op, x, ir_const(b, right_type, y));                              \
    }
IR_BINARY_BUILDERS(add, IR_ADD, x->type)
IR_BINARY_BUILDERS(sub, IR_SUB, x->type)
IR_BINARY_BUILDERS(mul, IR_MUL, x->type)
IR_BINARY_BUILDERS(and, IR_AND, x->type)
IR_BINARY_BUILDERS(or, IR_OR, x->type)
IR_BINARY_BUILDERS(xor, IR_XOR, x->type)
IR_BINARY_BUILDERS(umin, IR_UMIN, x->type)
IR_BINARY_BUILDERS(umax, IR_UMAX, x->type)
IR_BINARY_BUILDERS(smin, IR_SMIN, x->type)
IR_BINARY_BUILDERS(smax, IR_SMAX, x->type)
IR_BINARY_BUILDERS(shl, IR_SHL, IR_I32)
IR_BINARY_BUILDERS(lshr, IR_LSHR, IR_I32)
IR_BINARY_BUILDERS(ashr, IR_ASHR, IR_I32)
#undef IR_BINARY_BUILDERS

struct ir_value *ir_not(struct ir_builder *b, struct ir_value *x);
struct ir_value *ir_neg(struct ir_builder *b, struct ir_value *x);
struct ir_value *ir_icmp(struct ir_builder *b, enum ir_kind condition, struct ir_value *x,
                         struct ir_value *y);
struct ir_value *ir_icmp_imm(struct ir_builder *b, enum ir_kind condition, struct ir_value *x,
                             uint64_t y);
struct ir_value *ir_fcmp(struct ir_builder *b, enum ir_kind condition, struct ir_value *x,
                         struct ir_value *y);
struct ir_value *ir_select(struct ir_builder *b, struct ir_value *condition,
                           struct ir_value *if_true, struct ir_value *if_false);

/* These return `x` itself, or a constant, where they can. The resizing ones truncate or extend. */
struct ir_value *ir_bitcast(struct ir_builder *b, struct ir_value *x, enum ir_type type);
struct ir_value *ir_as_int(struct ir_builder *b, struct ir_value *x);
struct ir_value *ir_resize(struct ir_builder *b, struct ir_value *x, enum ir_type type);
struct ir_value *ir_resize_signed(struct ir_builder *b, struct ir_value *x, enum ir_type type);

/* The bits of `x` from `first_bit` up, as a `type`. Any types will do, here and in ir_pack. */
struct ir_value *ir_extract(struct ir_builder *b, struct ir_value *x, unsigned first_bit,
                            enum ir_type type);
/* An integer made of 1, 2, 4 or 8 values of one width, the first lowest. */
struct ir_value *ir_pack(struct ir_builder *b, struct ir_value *const *pieces, unsigned count);

/* The nearest number of a float type, in every lane. */
struct ir_value *ir_float(struct ir_builder *b, enum ir_type type, double number);
/* A one-operand instruction whose result has another type. */
struct ir_value *ir_convert(struct ir_builder *b, enum ir_op op, struct ir_value *x,
                            enum ir_type type);

struct ir_value *ir_special(struct ir_builder *b, enum ir_kind which, unsigned axis);
struct ir_value *ir_thread_rank(struct ir_builder *b);  /* in the block, with x fastest */
struct ir_value *ir_thread_count(struct ir_builder *b); /* of the block */

/* Where an access goes. */
struct ir_place {
    enum ir_space space;
    struct ir_value *address;
    int64_t offset;
};

struct ir_value *ir_address_of(struct ir_builder *b, struct ir_variable *variable);
struct ir_value *ir_window(struct ir_builder *b, enum ir_space space);
struct ir_value *ir_to_generic(struct ir_builder *b, struct ir_value *address, enum ir_space from);
struct ir_value *ir_from_generic(struct ir_builder *b, struct ir_value *address, enum ir_space to);
/* Whether a generic address is in the shared or the local window. */
struct ir_value *ir_in_window(struct ir_builder *b, struct ir_value *address, enum ir_space space);

/* Weak accesses, aligned to their whole size. A load's values are its parts: ir_result(load, i). */
struct ir_value *ir_load(struct ir_builder *b, struct ir_place place, enum ir_type type,
                         unsigned count);
struct ir_value *ir_store(struct ir_builder *b, struct ir_place place,
                          struct ir_value *const *values, unsigned count);
struct ir_value *ir_load_one(struct ir_builder *b, struct ir_place place, enum ir_type type);

/* A relaxed atomic at block scope. `other` is NULL except in a compare-and-swap. */
struct ir_value *ir_atomic(struct ir_builder *b, enum ir_kind kind, struct ir_place place,
                           struct ir_value *operand, struct ir_value *other);

/* Gives an access or a fence its ordering, and returns it. */
struct ir_value *ir_ordered(struct ir_value *inst, enum ir_order order, enum ir_scope scope);

struct ir_value *ir_call(struct ir_builder *b, struct ir_function *callee,
                         struct ir_value *const *arguments);

/* Mutable variables, from ir_add_mutable, carry values between blocks until ir_build_ssa. */
struct ir_value *ir_get(struct ir_builder *b, uint32_t mutable);
void ir_set(struct ir_builder *b, uint32_t mutable, struct ir_value *value);
/* A new temporary that starts with this value. */
uint32_t ir_temporary(struct ir_builder *b, struct ir_value *value);

/* With no operands yet, at the head of the block. */
struct ir_value *ir_phi(struct ir_block *block, enum ir_type type);

void ir_jump(struct ir_builder *b, struct ir_block *target);
void ir_branch(struct ir_builder *b, struct ir_value *condition, struct ir_block *if_true,
               struct ir_block *if_false);

/* Structured control, anywhere in a block: what stood after the cursor follows the construct.
 * A pass that uses these on the block that it walks must not go on with that walk. */
struct ir_if {
    struct ir_block *otherwise, *join;
};
struct ir_if ir_begin_if(struct ir_builder *b, struct ir_value *condition);
void ir_begin_else(struct ir_builder *b, struct ir_if *construct);
void ir_end_if(struct ir_builder *b, struct ir_if *construct);

struct ir_loop_builder {
    struct ir_block *head, *exit;
};
struct ir_loop_builder ir_begin_loop(struct ir_builder *b);
void ir_break_if(struct ir_builder *b, struct ir_loop_builder *loop, struct ir_value *condition);
void ir_end_loop(struct ir_builder *b, struct ir_loop_builder *loop); /* goes round again */

/* A loop in which `value` goes from 0 to below `limit`. */
struct ir_counter {
    struct ir_loop_builder loop;
    uint32_t mutable;
    struct ir_value *value;
};
struct ir_counter ir_begin_count(struct ir_builder *b, struct ir_value *limit);
void ir_end_count(struct ir_builder *b, struct ir_counter *counter, uint64_t step);

/* An atomic update by compare-and-swap: compute the new value from `old` between these two. */
struct ir_update {
    struct ir_place place;
    struct ir_loop_builder loop;
    uint32_t seen;
    struct ir_value *old;
};
struct ir_update ir_begin_update(struct ir_builder *b, struct ir_place place, enum ir_type type,
                                 enum ir_scope scope);
/* Returns the compare-and-swap. */
struct ir_value *ir_end_update(struct ir_builder *b, struct ir_update *update,
                               struct ir_value *value, enum ir_order order, enum ir_scope scope);
