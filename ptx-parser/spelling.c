/* Splits "ld.global.v2.f32" into its opcode, types and modifiers. */
#include "ptx-parser/forms.h"
#include "support/nearest.h"

#include <string.h>

static bool is_word(const char *name, const char *word, size_t length)
{
    return name[0] == word[0] && !strncmp(name, word, length) && !name[length];
}

enum ptx_type type_named(const char *word, size_t length)
{
    for (unsigned type = 1; type < PTX_TYPE_COUNT; type++) {
        if (is_word(ptx_types[type].name, word, length))
            return type;
    }
    return PTX_TYPE_NONE;
}

enum ptx_modifier modifier_named(const char *word, size_t length)
{
    for (unsigned modifier = 1; modifier < PTX_MODIFIER_COUNT; modifier++) {
        if (is_word(ptx_modifiers[modifier].name, word, length))
            return modifier;
    }
    return PTX_MOD_NONE;
}

/* Returns the length of the opcode, or 0. */
static size_t find_opcode(const char *text, enum ptx_opcode *found)
{
    size_t longest = 0;
    for (unsigned opcode = 0; opcode < PTX_OPCODE_COUNT; opcode++) {
        const char *name = ptx_opcode_name(opcode);
        size_t length = strlen(name);
        if (length > longest && !strncmp(text, name, length) &&
            (!text[length] || text[length] == '.')) {
            longest = length;
            *found = opcode;
        }
    }
    return longest;
}

static const char *describe_unknown_opcode(struct arena *arena, const char *text)
{
    const char *word = arena_copy(arena, text, strcspn(text, "."));
    struct nearest nearest = nearest_start(word);
    for (unsigned opcode = 0; opcode < PTX_OPCODE_COUNT; opcode++) {
        const char *name = ptx_opcode_name(opcode);
        nearest_offer(&nearest, arena_copy(arena, name, strcspn(name, ".")));
    }
    if (nearest.best && !strcmp(nearest.best, word))
        return arena_printf(arena, "unknown instruction '%s'", text);
    return arena_printf(arena, "unknown instruction '%s'%s", word,
                        nearest_hint(arena, &nearest, ""));
}

static const char *describe_unknown_word(struct arena *arena, const char *word)
{
    struct nearest nearest = nearest_start(word);
    for (unsigned modifier = 1; modifier < PTX_MODIFIER_COUNT; modifier++)
        nearest_offer(&nearest, ptx_modifiers[modifier].name);
    for (unsigned type = 1; type < PTX_TYPE_COUNT; type++)
        nearest_offer(&nearest, ptx_types[type].name);
    return arena_printf(arena, "unknown modifier '.%s'%s", word,
                        nearest_hint(arena, &nearest, "."));
}

static bool read_shape(const char *word, struct ptx_shape *shape)
{
    unsigned *const fields[] = {&shape->m, &shape->n, &shape->k};
    unsigned count = 0;
    for (; count < 3 && *word == "mnk"[count] && word[1] >= '1' && word[1] <= '9'; count++) {
        *fields[count] = 0;
        for (word++; *word >= '0' && *word <= '9' && *fields[count] < 1000; word++)
            *fields[count] = 10 * *fields[count] + (unsigned)(*word - '0');
    }
    return count >= 2 && !*word;
}

static const char *add_word(struct arena *arena, struct ptx_spelling *spelling, const char *word)
{
    enum ptx_type type = type_named(word, strlen(word));
    enum ptx_modifier modifier = type ? PTX_MOD_NONE : modifier_named(word, strlen(word));
    if (type ? spelling->type_count == PTX_MAX_TYPES
             : spelling->modifier_count == PTX_MAX_MODIFIERS)
        return "too many modifiers";
    if (type) {
        spelling->types[spelling->type_count++] = type;
    } else if (modifier) {
        spelling->modifiers[spelling->modifier_count++] = modifier;
        spelling->modifier_set[modifier / 64] |= UINT64_C(1) << (modifier % 64);
    } else if (spelling->shape.m || !read_shape(word, &spelling->shape)) {
        return describe_unknown_word(arena, word);
    }
    return NULL;
}

struct checked_spelling *spelling_read(struct arena *arena, const char *text)
{
    struct checked_spelling *spelling = ARENA_NEW(arena, struct checked_spelling);
    spelling->base.text = text;
    size_t length = find_opcode(text, &spelling->base.opcode);
    if (!length) {
        spelling->error = describe_unknown_opcode(arena, text);
        return spelling;
    }

    const char *words[PTX_MAX_TYPES + PTX_MAX_MODIFIERS + 2];
    unsigned count = 0;
    for (const char *rest = text + length; *rest && !spelling->error; rest += length + 1) {
        length = strcspn(rest + 1, ".");
        words[count] = arena_copy(arena, rest + 1, length);
        spelling->error = add_word(arena, &spelling->base, words[count++]);
    }
    if (!spelling->error)
        forms_match(arena, spelling, words, count);
    return spelling;
}
