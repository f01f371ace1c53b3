#include "ptx-parser/isa.h"

const struct ptx_type_info ptx_types[PTX_TYPE_COUNT] = {
    [PTX_TYPE_NONE] = {""},
#define PTX_TYPE(name, text, kind, bits, lanes, lane_type, is_declarable) \
    [PTX_TYPE_##name] = {text, PTX_KIND_##kind, bits, lanes, PTX_TYPE_##lane_type, is_declarable},
#include "ptx-parser/types.def"
#undef PTX_TYPE
};

const struct ptx_modifier_info ptx_modifiers[PTX_MODIFIER_COUNT] = {
    [PTX_MOD_NONE] = {""},
#define PTX_MODIFIER(name, text, groups) [PTX_MOD_##name] = {text, groups},
#include "ptx-parser/modifiers.def"
#undef PTX_MODIFIER
};

const struct ptx_special_info ptx_specials[PTX_SPECIAL_COUNT] = {
#define PTX_SPECIAL(name, text, type, ...) \
    [PTX_SPECIAL_##name] = {text, PTX_TYPE_##type, __VA_ARGS__},
#include "ptx-parser/specials.def"
#undef PTX_SPECIAL
};

const char *ptx_opcode_name(enum ptx_opcode opcode)
{
    static const char *const names[] = {
#define PTX_OPCODE(name, text) [PTX_OP_##name] = text,
#include "ptx-parser/opcodes.def"
#undef PTX_OPCODE
    };
    return names[opcode];
}

const char *ptx_space_name(enum ptx_space space)
{
    static const char *const names[] = {
        [PTX_SPACE_GENERIC] = "generic", [PTX_SPACE_GLOBAL] = "global", [PTX_SPACE_CONST] = "const",
        [PTX_SPACE_SHARED] = "shared",   [PTX_SPACE_LOCAL] = "local",   [PTX_SPACE_PARAM] = "param",
    };
    return names[space];
}
