/* Finds the rows of forms.def that an instruction's spelling fits. Internal to the parser. */
#pragma once

#include "ptx-parser/ptx.h"

struct requirement {
    unsigned version, sm; /* as forms.def writes them */
};

struct operand_rule {
    char role;
    char count; /* 'v', 'x', 'A' to 'D', a digit, or 0 for a scalar */
    char pair;  /* 'p', '?' or 0 */
    bool is_optional;
    enum ptx_type type;
};

struct form {
    struct requirement needs;
    VEC(struct operand_rule) operands;
    unsigned required_count;
};

struct checked_spelling {
    struct ptx_spelling base;
    VEC(struct form) forms;
    const char *error; /* why no form fits, or NULL */
};

struct checked_spelling *spelling_read(struct arena *arena, const char *text);

/* Fills in `forms`, or else `error`. `words` are those after the opcode. */
void forms_match(struct arena *arena, struct checked_spelling *spelling, const char *const *words,
                 unsigned word_count);

/* PTX_TYPE_NONE and PTX_MOD_NONE where the word is no such thing. */
enum ptx_type type_named(const char *word, size_t length);
enum ptx_modifier modifier_named(const char *word, size_t length);
