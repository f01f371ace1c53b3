/* The words of PTX: opcodes, types, modifiers, state spaces and special registers. */
#pragma once

#include "support/bits.h"

enum ptx_opcode {
#define PTX_OPCODE(name, text) PTX_OP_##name,
#include "ptx-parser/opcodes.def"
#undef PTX_OPCODE
    PTX_OPCODE_COUNT
};

const char *ptx_opcode_name(enum ptx_opcode opcode);

enum ptx_type {
    PTX_TYPE_NONE,
#define PTX_TYPE(name, ...) PTX_TYPE_##name,
#include "ptx-parser/types.def"
#undef PTX_TYPE
    PTX_TYPE_COUNT
};

enum ptx_type_kind {
    PTX_KIND_NONE,
    PTX_KIND_PRED,
    PTX_KIND_BITS,
    PTX_KIND_UNSIGNED,
    PTX_KIND_SIGNED,
    PTX_KIND_FLOAT,
    PTX_KIND_OPAQUE, /* handles of textures, samplers and surfaces */
};

struct ptx_type_info {
    const char *name; /* without the dot */
    enum ptx_type_kind kind;
    unsigned bits;           /* of all lanes together */
    unsigned lanes;          /* 2 for .f16x2 */
    enum ptx_type lane_type; /* the type itself, unless it is packed */
    bool is_declarable;
};

extern const struct ptx_type_info ptx_types[PTX_TYPE_COUNT];

static inline unsigned ptx_type_bits(enum ptx_type type)
{
    return ptx_types[type].bits;
}

static inline bool ptx_type_is_float(enum ptx_type type)
{
    return ptx_types[type].kind == PTX_KIND_FLOAT;
}

static inline bool ptx_type_is_signed(enum ptx_type type)
{
    return ptx_types[type].kind == PTX_KIND_SIGNED;
}

/* Modifiers that answer one question. .lo and .hi are in two groups. */
enum ptx_group {
    PTX_GROUP_ROUNDING = 1 << 0,
    PTX_GROUP_COMPARISON = 1 << 1,
    PTX_GROUP_PART = 1 << 2,      /* .lo, .hi, .wide */
    PTX_GROUP_OPERATION = 1 << 3, /* of atom, red, redux, setp and the video instructions */
    PTX_GROUP_ORDERING = 1 << 4,
    PTX_GROUP_SCOPE = 1 << 5,
    PTX_GROUP_SPACE = 1 << 6,
    PTX_GROUP_VECTOR = 1 << 7,
    PTX_GROUP_LAYOUT = 1 << 8,
    PTX_GROUP_COUNT = 1 << 9, /* .x1, .x2 and so on */
    PTX_GROUP_CACHE = 1 << 10,
    PTX_GROUP_MODE = 1 << 11, /* of shf, testp, prmt, shfl, vote, match and vmad's scale */
};

/* PTX_MOD_NAN is the comparison .nan; min's and max's .NaN is PTX_MOD_PROPAGATE_NAN. */
enum ptx_modifier {
    PTX_MOD_NONE,
#define PTX_MODIFIER(name, ...) PTX_MOD_##name,
#include "ptx-parser/modifiers.def"
#undef PTX_MODIFIER
    PTX_MODIFIER_COUNT
};

struct ptx_modifier_info {
    const char *name; /* without the dot */
    unsigned groups;
};

extern const struct ptx_modifier_info ptx_modifiers[PTX_MODIFIER_COUNT];

enum ptx_space {
    PTX_SPACE_GENERIC,
    PTX_SPACE_GLOBAL,
    PTX_SPACE_CONST,
    PTX_SPACE_SHARED, /* also .shared::cta and .shared::cluster */
    PTX_SPACE_LOCAL,
    PTX_SPACE_PARAM, /* also .param::entry and .param::func */
};

const char *ptx_space_name(enum ptx_space space);

enum ptx_special {
#define PTX_SPECIAL(name, ...) PTX_SPECIAL_##name,
#include "ptx-parser/specials.def"
#undef PTX_SPECIAL
    PTX_SPECIAL_COUNT
};

struct ptx_special_info {
    const char *name;
    enum ptx_type type; /* of one component */
    bool is_vector;
    unsigned count; /* of a numbered family such as %envreg0, else 0 */
    unsigned version, sm;
};

extern const struct ptx_special_info ptx_specials[PTX_SPECIAL_COUNT];
