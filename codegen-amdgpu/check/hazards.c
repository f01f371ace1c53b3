/* Dependences that the hardware does not wait for. Those of gfx9 are from section 4.5, "Manually
 * Inserted Wait States", of the MI200 and CDNA4 ISA manuals. Those of RDNA are faults of the chips,
 * which Mesa lists in src/amd/compiler/README-ISA.md. */
#include "codegen-amdgpu/check/rules.h"

unsigned wait_states(struct pair p)
{
    return is_named(p.second, "s_nop") ? (p.second->immediate & 15) + 1 : 1;
}

unsigned vector_instructions(struct pair p)
{
    return second_is(p, VALU);
}

static unsigned hardware_register(struct pair p)
{
    bool is_same = (p.first->immediate & 63) == (p.second->immediate & 63);
    return second_is(p, SETS_HARDWARE | GETS_HARDWARE) && is_same ? 2 : 0;
}

static unsigned lane_select(struct pair p)
{
    return second_is(p, LANE_ACCESS) && includes(&p.first->writes, p.second->operands.items[2]) ? 4
                                                                                                : 0;
}

static unsigned division_flag(struct pair p)
{
    return is_named(p.second, "v_div_fmas") &&
                   includes(&p.first->writes, (struct registers){VCC, 2})
               ? 4
               : 0;
}

static unsigned wide_store_data(struct pair p)
{
    const struct register_list *operands = &p.first->operands;
    if (!(p.first->traits & VMEM) || (is_named(p.first, "buffer_") && operands->items[3].count))
        return 0;
    for (unsigned i = 0; i < p.first->reads.count; i++) {
        struct registers data = p.first->reads.items[i];
        if (data.first >= FIRST_VGPR && data.count > 2 && second_is(p, VALU) &&
            includes(&p.second->writes, data))
            return p.family == CDNA3 ? 2 : 1;
    }
    return 0;
}

static unsigned scalar_address(struct pair p)
{
    return second_is(p, VMEM) && reads_result(p, SCALARS) ? 5 : 0;
}

static unsigned use_of_m0(struct pair p)
{
    return includes(&p.first->writes, (struct registers){M0, 1}) &&
           (is_named(p.second, "s_sendmsg") || is_named(p.second, "s_movrel"));
}

static unsigned dpp_inputs(struct pair p)
{
    return !second_is(p, DPP) ? 0 : writes_exec(p.first) ? 5 : reads_result(p, VECTORS) ? 2 : 0;
}

static unsigned scalar_constant(struct pair p)
{
    struct register_list constants = p.second->reads;
    constants.count -= second_is(p, READS_MASK) && constants.count;
    return second_is(p, VALU) && share(&p.first->writes, &constants, SCALARS) ? 2 : 0;
}

static unsigned lane_inputs(struct pair p)
{
    bool swaps = is_named(p.second, "v_permlane"),
         reads = is_named(p.second, "v_readfirstlane") || is_named(p.second, "v_readlane");
    if (writes_exec(p.first) && (swaps || reads || second_is(p, LANE_ACCESS)))
        return 4;
    if (swaps)
        return share(&p.first->writes, &p.second->operands, VECTORS) ? 2 : 0;
    return reads && reads_result(p, VECTORS);
}

static unsigned shifted_result(struct pair p)
{
    bool shifts = strstr(p.first->text, "dst_sel:WORD_1") ||
                  strstr(p.first->text, "dst_sel:BYTE_") || is_named(p.first, "v_fma_mixhi") ||
                  (strstr(p.first->text, ",1]") && strstr(p.first->text, "op_sel:") &&
                   !is_named(p.first, "v_pk_") && !is_named(p.first, "v_fma_mix"));
    return shifts && second_is(p, VALU) && reads_result(p, VECTORS);
}

static unsigned transcendental_result(struct pair p)
{
    return second_is(p, VALU) && !second_is(p, TRANSCENDENTAL) && reads_result(p, VECTORS);
}

static unsigned scalar_overwrites_operand(struct pair p)
{
    return second_is(p, SALU | SMEM) &&
           (share(&p.first->reads, &p.second->writes, SCALARS) || writes_exec(p.second));
}

static unsigned until_operands_are_read(struct pair p)
{
    return second_is(p, VALU) || p.second->awaited & AWAITS_MEMORY_OPERANDS;
}

static unsigned vector_overwrites_operand(struct pair p)
{
    return second_is(p, VALU) && share(&p.first->reads, &p.second->writes, SCALARS);
}

static unsigned until_scalar_work(struct pair p)
{
    return second_is(p, SALU) || p.second->awaited & AWAITS_LDS;
}

static unsigned vector_overwrites_exec(struct pair p)
{
    return includes(&p.first->reads, (struct registers){EXEC, 2}) && second_is(p, VALU) &&
           writes_exec(p.second);
}

static unsigned until_scalar_result(struct pair p)
{
    return (second_is(p, VALU) && share(&p.second->writes, &p.second->writes, SCALARS)) ||
           p.second->awaited & AWAITS_SALU_RESULTS;
}

static unsigned permutation_mask(struct pair p)
{
    return is_named(p.first, "v_cmpx_") && is_named(p.second, "v_permlane");
}

static unsigned real_vector_instructions(struct pair p)
{
    return second_is(p, VALU) && !is_named(p.second, "v_nop");
}

static unsigned transcendental_use(struct pair p)
{
    return second_is(p, VALU) && reads_result(p, VECTORS) ? 6 : 0;
}

/* Two transcendental instructions are as good as six others. An access waits for all results. */
static unsigned until_results_arrive(struct pair p)
{
    if (second_is(p, VMEM | LDS | INVALIDATES) || p.second->awaited & AWAITS_VALU_RESULTS)
        return FAR;
    return second_is(p, TRANSCENDENTAL) ? 3 : second_is(p, VALU);
}

/* LLVM's pull request 220348 names no distance that is safe. */
static unsigned dual_sources(struct pair p)
{
    return !!(p.first->traits & SAME_PARITY);
}

/* clang-format off */
const struct rule hazard_rules[] = {
    {"hardware register",     GFX9,  SETS_HARDWARE,  2, hardware_register,         wait_states},
    {"lane select",           GFX9,  VALU,           4, lane_select,               wait_states},
    {"division flag",         GFX9,  VALU,           4, division_flag,             wait_states},
    {"wide store",            GFX9,  STORES,         2, wide_store_data,           wait_states},
    {"scalar address",        GFX9,  VALU,           5, scalar_address,            wait_states},
    {"m0",                    GFX9,  SALU,           1, use_of_m0,                 wait_states},
    {"DPP input",             GFX9,  VALU,           5, dpp_inputs,                wait_states},
    {"scalar constant",       CDNA3, VALU,           2, scalar_constant,           wait_states},
    {"lane input",            CDNA3, VALU,           4, lane_inputs,               wait_states},
    {"shifted result",        CDNA3, VALU,           1, shifted_result,            wait_states},
    {"transcendental result", CDNA3, TRANSCENDENTAL, 1, transcendental_result,     wait_states},
    {"transcendental result", RDNA3, TRANSCENDENTAL, 6, transcendental_use,        until_results_arrive},
    {"dual sources",          RDNA3 | RDNA3_5, SAME_PARITY, 1, dual_sources,       wait_states},
    {"access operand",        RDNA1, VMEM | LDS,     1, scalar_overwrites_operand, until_operands_are_read},
    {"scalar load operand",   RDNA1, SMEM,           1, vector_overwrites_operand, until_scalar_work},
    {"EXEC operand",          RDNA1, SALU,           1, vector_overwrites_exec,    until_scalar_result},
    {"permutation mask",      RDNA1 | RDNA3 | RDNA3_5, WRITES_EXEC, 1, permutation_mask, real_vector_instructions},
    {0},
};
