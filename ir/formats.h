/* Instruction sequences for the number formats and roundings that the IR has no operation for. */
#pragma once

#include "ir/builder.h"
#include "support/softfloat.h"

/* Beside enum ir_rounding: to the odd neighbour, so that a second rounding is still right. */
#define IR_TO_ODD ((enum ir_rounding)4)

/* Bits [first, first + count) of an i32, extended. */
struct ir_value *ir_field(struct ir_builder *b, struct ir_value *word, unsigned first,
                          unsigned count, bool is_signed);

struct ir_value *ir_is_class(struct ir_builder *b, struct ir_value *x, unsigned classes);

/* Moves a neighbour of an exact result to the one that `rounding` asks for. The conditions compare
 * its magnitude with the exact one. */
struct ir_value *ir_round_again(struct ir_builder *b, struct ir_value *neighbour,
                                struct ir_value *is_too_large, struct ir_value *is_too_small,
                                enum ir_rounding rounding);

/* The f32 that these bits mean. */
struct ir_value *ir_widen(struct ir_builder *b, struct ir_value *bits, enum float_format from);

/* An f64 as an f32, or an f32 as an f16 or as the bits of a bfloat16. */
struct ir_value *ir_narrow(struct ir_builder *b, struct ir_value *x, enum float_format to,
                           enum ir_rounding rounding);

/* An f32 in a format of at most 8 bits, as an i32. It rounds to nearest, and saturates. */
struct ir_value *ir_narrow_to_byte(struct ir_builder *b, struct ir_value *x, enum float_format to);
