/* The operands of call: (results), callee, (arguments), targets. */
#include "ptx-parser/parser.h"

struct call_syntax {
    struct ptx_call call;
    const struct ptx_operand *callee, *list;
    bool is_complete;
};

static struct call_syntax split(const struct ptx_instruction *inst)
{
    struct call_syntax syntax = {0};
    const struct ptx_operand *next = inst->operands, *end = next + inst->operand_count;
    if (next->kind == PTX_OPERAND_LIST) {
        syntax.call.results = next->items;
        syntax.call.result_count = next++->count;
    }
    if (next == end)
        return syntax;
    syntax.callee = next++;
    bool is_indirect = syntax.callee->kind == PTX_OPERAND_REGISTER;
    if (end - next > is_indirect && next->kind == PTX_OPERAND_LIST) {
        syntax.call.arguments = next->items;
        syntax.call.argument_count = next++->count;
    }
    if (is_indirect && next < end)
        syntax.list = next++;
    syntax.is_complete = next == end && (!is_indirect || syntax.list);
    return syntax;
}

struct ptx_call ptx_call_of(const struct ptx_instruction *inst)
{
    struct call_syntax syntax = split(inst);
    struct ptx_call call = syntax.call;
    if (!syntax.list) {
        call.signature = call.callee = ptx_as_function(syntax.callee->symbol);
        return call;
    }
    call.pointer = syntax.callee;
    if (syntax.list->kind == PTX_OPERAND_LIST) {
        call.targets = syntax.list->items;
        call.target_count = syntax.list->count;
    }
    call.signature = ptx_as_function(call.targets ? call.targets[0].symbol : syntax.list->symbol);
    return call;
}

static bool is_function(const struct ptx_operand *operand)
{
    const struct ptx_function *function =
        operand->kind == PTX_OPERAND_SYMBOL ? ptx_as_function(operand->symbol) : NULL;
    return function && !function->is_kernel;
}

/* Makes a call table into the list of the functions in it. */
static bool check_target_list(struct parser *p, struct ptx_operand *list)
{
    const struct ptx_variable *table =
        list->kind == PTX_OPERAND_SYMBOL ? ptx_as_variable(list->symbol) : NULL;
    if (table) {
        *list = (struct ptx_operand){PTX_OPERAND_LIST, .loc = list->loc,
                                     .count = table->relocations.count};
        list->items = ARENA_ARRAY(p->arena, struct ptx_operand, list->count);
        for (uint32_t i = 0; i < list->count; i++)
            list->items[i] = (struct ptx_operand){PTX_OPERAND_SYMBOL,
                                                  .symbol = table->relocations.items[i].symbol};
    }
    bool is_valid = list->kind == PTX_OPERAND_LIST ? list->count : is_function(list);
    for (uint32_t i = 0; is_valid && list->kind == PTX_OPERAND_LIST && i < list->count; i++) {
        is_valid = is_function(&list->items[i]) &&
                   ptx_signatures_agree(ptx_as_function(list->items[0].symbol),
                                        ptx_as_function(list->items[i].symbol));
    }
    if (!is_valid)
        parser_error(p, list->loc, "expected a prototype, or a list of functions of one signature");
    return is_valid;
}

static bool fits_parameter(const struct ptx_operand *operand, const struct ptx_parameter *formal,
                           bool is_result)
{
    uint64_t size = ptx_parameter_size(formal);
    bool is_array = formal->variable && formal->variable->is_array;
    const struct ptx_variable *variable;
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER: {
        struct ptx_register reg = *operand->reg;
        reg.vector_width = operand->component == PTX_WHOLE ? reg.vector_width : 1;
        return !is_array && ptx_parameter_size(&(struct ptx_parameter){&reg}) == size;
    }
    case PTX_OPERAND_SYMBOL:
        variable = ptx_as_variable(operand->symbol);
        return variable && variable->space == PTX_SPACE_PARAM && (variable->size == size || !size);
    case PTX_OPERAND_SINK: return is_result;
    default: return !is_result && !is_array && size <= 8 && ptx_is_immediate(operand);
    }
}

static bool check_list(struct parser *p, const struct ptx_instruction *inst,
                       const struct ptx_operand *given, uint32_t count,
                       const ptx_parameters *formals, bool is_result)
{
    const char *what = is_result ? "result" : "argument";
    bool may_omit_last =
        !is_result && count + 1 == formals->count && !ptx_parameter_size(&VEC_LAST(formals));
    if (count != formals->count && !may_omit_last) {
        parser_error(p, inst->loc, "the function has %u %s%s, but the call has %u", formals->count,
                     what, formals->count == 1 ? "" : "s", count);
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!fits_parameter(&given[i], &formals->items[i], is_result)) {
            parser_error(p, given[i].loc, "this %s does not match the function's declaration",
                         what);
            return false;
        }
    }
    return true;
}

bool check_call(struct parser *p, struct ptx_instruction *inst)
{
    struct call_syntax syntax = split(inst);
    if (!syntax.is_complete || (!syntax.list && !is_function(syntax.callee))) {
        parser_error(p, inst->loc, "expected a .func, or a register and its prototype or targets");
        return false;
    }
    if (syntax.list && !check_target_list(p, &inst->operands[inst->operand_count - 1]))
        return false;
    struct ptx_call call = ptx_call_of(inst);
    return check_list(p, inst, call.results, call.result_count, &call.signature->results, true) &&
           check_list(p, inst, call.arguments, call.argument_count, &call.signature->parameters,
                      false);
}
