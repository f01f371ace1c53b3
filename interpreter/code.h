/* A function as the interpreter runs it: a flat list of steps over numbered slots. */
#pragma once

#include "interpreter/interpreter.h"

struct slot {
    uint64_t bits;
    uint64_t undefined; /* the bits that nothing gave a value */
    source_loc origin;  /* where those were first read, if they have been */
};

struct move {
    uint32_t to, from;
};

struct edge {
    uint32_t target;        /* a step */
    VEC(struct move) moves; /* done all at once */
};

struct step {
    const struct ir_value *inst;
    enum ir_op op : 16; /* GET and SET have become COPY */
    bool evaluates;
    uint32_t operand_count;
    const uint32_t *operands, *results;
    union {
        const struct edge *edges;
        const struct code *callee;
        uint64_t base; /* of an access or address: its variable's place, plus attr.imm */
    };
};

enum service { NO_SERVICE, SERVICE_MALLOC, SERVICE_FREE, SERVICE_OTHER };

struct code {
    const struct ir_function *function;
    const struct sources *sources;
    const variable_addresses *addresses;
    enum service service;
    bool looks_at_active_lanes; /* set on the kernel, for any function */
    VEC(struct step) steps;
    VEC(struct slot) slots; /* as a call finds them: the mutable variables, registers, constants */
    const uint32_t *parameters;
    uint32_t frame_size, frame_align; /* each local variable's `offset` is inside the frame */
};

/* For a local variable, this is its offset in the frame. */
uint64_t address_of_variable(const struct code *code, const struct ir_variable *variable);
