/* A machine instruction, as far as the rules need it. */
#pragma once

#include "support/arena.h"
#include "support/bytes.h"

#include <llvm-c/DisassemblerTypes.h>

/* One numbering for all registers. */
enum { VCC = 106, M0 = 124, EXEC = 126, FIRST_VGPR = 256, FIRST_AGPR = 512 };

/* Empty for an operand that is no register. */
struct registers {
    uint16_t first, count;
};

enum trait {
    SALU = 1 << 0, /* not branches, waits and the like */
    SMEM = 1 << 1,
    VALU = 1 << 2,
    VMEM = 1 << 3, /* global, flat, scratch and buffer accesses */
    LDS = 1 << 4,
    TRANSCENDENTAL = 1 << 5,
    DOT = 1 << 6,
    MFMA = 1 << 7,
    WMMA = 1 << 8,
    DPP = 1 << 9,
    LANE_ACCESS = 1 << 10, /* v_readlane and v_writelane */
    SETS_HARDWARE = 1 << 11,
    GETS_HARDWARE = 1 << 12,
    STORES = 1 << 13, /* atomics too */
    ATOMIC = 1 << 14,
    GLOBAL = 1 << 15, /* may reach global memory */
    WRITES_BACK = 1 << 16,
    INVALIDATES = 1 << 17,
    BARRIER = 1 << 18,
    BRANCHES = 1 << 19,
    LEAVES = 1 << 20, /* the next instruction does not run next */
    ACCUMULATES = 1 << 21,
    TWO_RESULTS = 1 << 22,
    NO_RESULT = 1 << 23,
    WRITES_EXEC = 1 << 24,
    READS_MASK = 1 << 25,  /* its last operand */
    SAME_PARITY = 1 << 26, /* a dual one's first or second sources are VGPRs, both even or odd */
};

/* What an instruction waits for, until none is left. */
enum awaited {
    AWAITS_LOADS = 1 << 0,
    AWAITS_STORES = 1 << 1,
    AWAITS_LDS = 1 << 2,
    AWAITS_VALU_RESULTS = 1 << 3,
    AWAITS_MEMORY_OPERANDS = 1 << 4,
    AWAITS_SALU_RESULTS = 1 << 5,
};

enum { MOST_OPERANDS = 8 };

struct register_list {
    unsigned count;
    struct registers items[MOST_OPERANDS + 2];
};

struct instruction {
    const char *text, *name;
    uint32_t offset, size;
    uint16_t immediate; /* the low half of the first word */
    unsigned traits, awaited;
    struct register_list operands; /* as they are written */
    struct register_list reads, writes;
};

/* NULL if the bytes at `offset` are no instruction. */
struct instruction *decode_instruction(struct arena *arena, LLVMDisasmContextRef disassembler,
                                       unsigned generation, struct bytes code, uint32_t offset);

static inline bool overlap(struct registers a, struct registers b)
{
    return a.count && b.count && a.first < b.first + b.count && b.first < a.first + a.count;
}

static inline bool is_named(const struct instruction *inst, const char *prefix)
{
    return !strncmp(inst->name, prefix, strlen(prefix));
}
