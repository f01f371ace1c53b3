/* The values and conditions that commands take. */
#include "cli/debugger/debugger.h"

#include <ctype.h>

static bool find_special(const struct debugger *d, const struct thread *thread, const char *name,
                         uint64_t *bits)
{
    struct thread_id id = inspect_id(thread);
    const struct {
        const char *prefix;
        const uint32_t *numbers;
    } triples[] = {{"%tid.", id.thread},
                   {"%ctaid.", id.block},
                   {"%ntid.", d->launch->shape.block},
                   {"%nctaid.", d->launch->shape.grid}};
    for (size_t i = 0; i < COUNT_OF(triples); i++) {
        size_t length = strlen(triples[i].prefix);
        if (!strncmp(name, triples[i].prefix, length) && strlen(name) == length + 1 &&
            strchr("xyz", name[length])) {
            *bits = triples[i].numbers[name[length] - 'x'];
            return true;
        }
    }
    bool is_lane = !strcmp(name, "%laneid");
    *bits = is_lane ? inspect_index(thread) % 32 : inspect_index(thread) / 32;
    return is_lane || !strcmp(name, "%warpid");
}

static bool find_register(const struct thread *thread, unsigned frame, const char *name,
                          struct expression_value *value)
{
    struct register_view view;
    bool is_scalar = inspect_register(thread, frame, name, NULL, &view);
    if (is_scalar)
        *value = (struct expression_value){view.bits,
                                           element_type_of(ELEMENT_BITS, (view.width + 7) / 8)};
    VEC_EACH (reg, &inspect_frame(thread, frame).function->registers) {
        if (!strcmp((*reg)->name, name)) {
            value->reg = *reg;
            value->type =
                register_type(*reg, NULL, false) ? register_type(*reg, NULL, false) : value->type;
            return true;
        }
    }
    return is_scalar;
}

static bool find_buffer(const struct debugger *d, const char *name, uint64_t *address)
{
    uint32_t index = launch_buffer_index(d->launch, name);
    if (index < d->launch->buffers.count)
        *address = (uintptr_t)d->outcome->addresses[index];
    return index < d->launch->buffers.count;
}

static const char *evaluate_term(const struct debugger *d, const struct thread *thread,
                                 unsigned frame, const char *text, struct expression_value *value)
{
    *value = (struct expression_value){.type = element_type_named("s64")};
    if (element_parse(value->type, text, &value->bits) ||
        find_special(d, thread, text, &value->bits))
        return NULL;
    value->type = element_type_named("b64");
    if (find_register(thread, frame, text, value) || find_buffer(d, text, &value->bits) ||
        inspect_symbol(thread, text, &value->bits))
        return NULL;
    value->type = element_type_named("f64");
    return element_parse(value->type, text, &value->bits)
               ? NULL
               : arena_printf(d->arena, "there is no register, variable or buffer '%s' here", text);
}

static char *without_spaces(struct arena *arena, const char *text)
{
    struct text out = {arena};

    for (; *text; text++)
        text_append(&out, text, !isspace((unsigned char)*text) && !strchr("[]", *text));
    return arena_strdup(arena, text_string(&out));
}

const char *expression_evaluate(const struct debugger *d, const struct thread *thread,
                                unsigned frame, const char *text, struct expression_value *value)
{
    static const char *const spaces[] = {
        [IR_SHARED] = "shared:", [IR_LOCAL] = "local:", [IR_PARAM] = "param:"};
    char *rest = without_spaces(d->arena, text ? text : "");
    if (!*rest)
        return "a value is missing";
    enum ir_space space = IR_NO_SPACE;
    for (unsigned i = IR_SHARED; i <= IR_PARAM; i++)
        space = strncmp(rest, spaces[i], strlen(spaces[i])) ? space : i;
    rest += space ? strlen(spaces[space]) : 0;

    const char *error = evaluate_term(d, thread, frame, strsep(&rest, "+"), value);
    for (struct expression_value term; rest && !error; value->reg = NULL) {
        error = evaluate_term(d, thread, frame, strsep(&rest, "+"), &term);
        value->bits += term.bits;
    }
    if (space)
        *value = (struct expression_value){inspect_generic_address(space, (uint32_t)value->bits),
                                           element_type_named("b64")};
    return error;
}

const char *condition_parse(const struct debugger *d, const char *text, struct condition *condition)
{
    char *left = arena_strdup(d->arena, text), *operator = left + strcspn(left, "=!<>");
    size_t length = strspn(operator, "=!<>");
    *condition = (struct condition){
        text, left,
        length ? arena_copy(d->arena, operator, length) : "!=", length ? operator + length : "0"};
    *operator = '\0';
    if (!strstr(" == != < <= > >= ", arena_printf(d->arena, " %s ", condition->operator)))
        return "a condition compares two values with ==, !=, <, <=, > or >=";
    return expression_evaluate(d, d->focus, d->frame, condition->right,
                               &(struct expression_value){0});
}

/* Untyped bits are a float where the other side is one, and otherwise signed. */
static long double as_number(struct expression_value value, struct expression_value other)
{
    const struct element_type *type = value.type;
    if (type->class == ELEMENT_BITS && other.type->class == ELEMENT_FLOAT && type->size > 1)
        type = element_type_of(ELEMENT_FLOAT, type->size);
    if (type->class == ELEMENT_FLOAT)
        return float_to_double(type->format, value.bits);
    bool other_is_negative =
        other.type->class == ELEMENT_SIGNED && sign_extend(other.bits, 8 * other.type->size) < 0;
    bool is_large = other.type->class != ELEMENT_FLOAT && !other_is_negative &&
                    other.bits > low_mask(8 * type->size - 1);
    return type->class == ELEMENT_UNSIGNED || (type->class == ELEMENT_BITS && is_large)
               ? (long double)value.bits
               : (long double)sign_extend(value.bits, 8 * type->size);
}

bool condition_holds(const struct debugger *d, const struct thread *thread,
                     const struct condition *condition)
{
    if (!condition->text)
        return true;
    struct debugger scratch = *d;
    scratch.arena = arena_new();
    struct expression_value left, right;
    bool is_known = !expression_evaluate(&scratch, thread, 0, condition->left, &left) &&
                    !expression_evaluate(&scratch, thread, 0, condition->right, &right);
    arena_free(scratch.arena);
    if (!is_known)
        return false;
    long double a = as_number(left, right), b = as_number(right, left);
    if (left.type->class == ELEMENT_FLOAT && left.type->size == 4)
        b = (float)b;
    if (*condition->operator == '!')
        return a != b;
    return strchr(condition->operator, a < b ? '<' : a > b ? '>' : a == b ? '=' : '?');
}
