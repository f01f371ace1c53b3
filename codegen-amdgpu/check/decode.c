/* Finds an instruction's kind and registers in the text that LLVM's disassembler gives. */
#include "codegen-amdgpu/check/instruction.h"
#include "support/disassemble.h"

#include <ctype.h>
#include <fnmatch.h>
#include <llvm-c/Disassembler.h>
#include <stdlib.h>

/* An instruction has the traits of every row that matches its name. */
static const struct {
    const char *patterns; /* as for file names, with spaces between */
    unsigned traits;
} families[] = {
    {"v_*", VALU},
    {"v_exp_* v_log_* v_rcp_* v_rsq_* v_sqrt_* v_sin_* v_cos_*", TRANSCENDENTAL},
    {"v_dot*", DOT},
    {"v_mfma_*", MFMA},
    {"v_wmma_*", WMMA},
    {"v_*_dpp", DPP},
    {"v_readlane_* v_writelane_*", LANE_ACCESS},
    {"v_fmac_* v_mac_* v_pk_fmac_* v_dot?c_* v_dual_fmac_* v_dual_dot2acc_*", ACCUMULATES},
    {"v_*_co_* v_div_scale_* v_mad_?64_* v_swap_* v_permlane*_swap_*", TWO_RESULTS},
    {"v_cndmask_* v_addc_* v_subb* v_*_co_ci_*", READS_MASK},
    {"v_cmpx_* s_*_saveexec_* s_*_wrexec_*", WRITES_EXEC},
    {"s_cmp* s_bitcmp* s_set*", NO_RESULT},
    {"s_load_* s_buffer_load_* s_mem*time", SMEM},
    {"s_setreg_*", SETS_HARDWARE},
    {"s_getreg_*", GETS_HARDWARE},
    {"s_barrier s_barrier_signal", BARRIER | NO_RESULT},
    {"s_branch s_cbranch_*", BRANCHES},
    {"s_branch s_endpgm s_setpc_* s_swappc_* s_code_end", LEAVES},
    {"ds_*", LDS},
    {"global_load* flat_load* global_store* flat_store* global_atomic* flat_atomic*",
     VMEM | GLOBAL},
    {"scratch_* buffer_load* buffer_store*", VMEM},
    {"*_store* ds_write*", STORES},
    {"*_atomic_*", STORES | ATOMIC},
    {"buffer_wbl2 global_wb", WRITES_BACK},
    {"buffer_inv* buffer_wbinvl1* buffer_gl?_inv global_inv", INVALIDATES},
};

static bool matches(const char *name, const char *patterns)
{
    while (*patterns) {
        char pattern[32] = "";
        size_t length = strcspn(patterns, " ");
        memcpy(pattern, patterns, length);
        if ((*pattern == '*' || *pattern == *name) && !fnmatch(pattern, name, 0))
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

static unsigned traits_of(const char *name, uint32_t word)
{
    enum { SOPP_ENCODING = 0x17f };
    unsigned traits = 0;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        traits |= matches(name, families[i].patterns) ? families[i].traits : 0;
    if (word >> 23 == SOPP_ENCODING || matches(name, "s_waitcnt_*"))
        return (traits & (BARRIER | BRANCHES | LEAVES)) | NO_RESULT;
    return traits | (name[0] == 's' && name[1] == '_' && !(traits & SMEM) ? SALU : 0);
}

static struct registers parse_registers(const char *text)
{
    static const struct {
        const char *name;
        struct registers registers;
    } named[] = {
        {"vcc_lo", {VCC, 1}},   {"vcc_hi", {VCC + 1, 1}},   {"vcc", {VCC, 2}},   {"m0", {M0, 1}},
        {"exec_lo", {EXEC, 1}}, {"exec_hi", {EXEC + 1, 1}}, {"exec", {EXEC, 2}},
    };
    text += strspn(text, " -|");
    if (!strncmp(text, "sext(", 5))
        text += 5;
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (!strncmp(text, named[i].name, strlen(named[i].name)))
            return named[i].registers;
    }
    if (!*text || !strchr("sva", *text) || !(isdigit(text[1]) || text[1] == '['))
        return (struct registers){0};
    char *end;
    unsigned long first = strtoul(text + 1 + (text[1] == '['), &end, 10),
                  last = *end == ':' ? strtoul(end + 1, NULL, 10) : first;
    unsigned file = *text == 'v' ? FIRST_VGPR : *text == 'a' ? FIRST_AGPR : 0;
    return (struct registers){(uint16_t)(file + first), (uint16_t)(last - first + 1)};
}

static void add(struct register_list *list, struct registers registers)
{
    if (list->count < COUNT_OF(list->items))
        list->items[list->count++] = registers;
}

static unsigned result_count(const struct instruction *inst, unsigned generation)
{
    if (inst->traits & ATOMIC)
        return matches(inst->text, "*?glc* *?sc0* *ATOMIC_RETURN*");
    if (inst->traits & LDS)
        return matches(inst->name, "ds_read* ds_load* *_rtn_* *permute* ds_swizzle*");
    if (inst->traits & (STORES | NO_RESULT) || (generation >= 10 && is_named(inst, "v_cmpx_")))
        return 0;
    return inst->traits & TWO_RESULTS ? 2 : 1;
}

/* `text` has one operation: a whole instruction, or half of a dual one. */
static void add_operands(struct instruction *inst, char *text, unsigned results)
{
    bool accumulates = traits_of(strsep(&text, " "), 0) & ACCUMULATES;
    for (unsigned i = 0; text; i++) {
        const char *operand = strsep(&text, ",");
        struct registers registers = parse_registers(operand);
        add(&inst->operands, registers);
        if (registers.count && i < results)
            add(&inst->writes, registers);
        if (registers.count && (i >= results || accumulates))
            add(&inst->reads, registers);
        if (strstr(operand, ":[")) /* the commas of a modifier follow */
            break;
    }
}

/* The operands of a dual instruction's second half start at `half`. */
static bool share_parity(const struct register_list *operands, unsigned half)
{
    for (unsigned i = 1; i <= 2 && i < half && half + i < operands->count; i++) {
        struct registers x = operands->items[i], y = operands->items[half + i];
        if (x.first >= FIRST_VGPR && y.first >= FIRST_VGPR && x.first % 2 == y.first % 2)
            return true;
    }
    return false;
}

static unsigned awaited_by(const struct instruction *inst, unsigned generation)
{
    unsigned low = inst->immediate & 0x3f, high = inst->immediate >> 8 & 0x3f;
    if (!strcmp(inst->name, "s_waitcnt")) {
        unsigned vector = AWAITS_LOADS | (generation == 9 ? AWAITS_STORES : 0);
        return (strstr(inst->text, "vmcnt(0)") ? vector : 0) |
               (strstr(inst->text, "lgkmcnt(0)") ? AWAITS_LDS : 0) |
               (inst->immediate ? 0 : AWAITS_MEMORY_OPERANDS);
    }
    if (matches(inst->name, "s_waitcnt_depctr s_wait_alu"))
        return (inst->immediate >> 12 ? 0 : AWAITS_VALU_RESULTS) |
               (low >> 2 & 7 ? 0 : AWAITS_MEMORY_OPERANDS) | (low & 1 ? 0 : AWAITS_SALU_RESULTS);
    unsigned vector = matches(inst->name, "s_wait_loadcnt*")                    ? AWAITS_LOADS
                      : matches(inst->name, "s_wait_storecnt* s_waitcnt_vscnt") ? AWAITS_STORES
                                                                                : 0;
    if (matches(inst->name, "s_wait*_dscnt"))
        return (high ? 0 : vector) | (low ? 0 : AWAITS_LDS);
    return low ? 0 : vector;
}

struct instruction *decode_instruction(struct arena *arena, LLVMDisasmContextRef disassembler,
                                       unsigned generation, struct bytes code, uint32_t offset)
{
    char buffer[400] = "";
    uint32_t word,
        size = disassemble_safely(LLVMDisasmInstruction, disassembler, code.data + offset,
                                  code.size - offset, buffer, sizeof buffer);
    if (!size)
        return NULL;
    memcpy(&word, code.data + offset, sizeof word);
    char *text = buffer + strspn(buffer, "\t "), *second = strstr(text, " :: ");
    struct instruction *inst = ARENA_NEW(arena, struct instruction);
    *inst =
        (struct instruction){arena_strdup(arena, text), arena_copy(arena, text, strcspn(text, " ")),
                             offset, size, (uint16_t)word};
    inst->traits = traits_of(inst->name, word);
    inst->awaited = is_named(inst, "s_wait") ? awaited_by(inst, generation) : 0;
    if (second)
        *second = '\0';
    add_operands(inst, text, result_count(inst, generation));
    if (second) {
        unsigned first_count = inst->operands.count;
        add_operands(inst, second + 4, 1);
        inst->traits |= share_parity(&inst->operands, first_count) ? SAME_PARITY : 0;
    }
    if (inst->traits & WRITES_EXEC)
        add(&inst->writes, (struct registers){EXEC, 2});
    return inst;
}
