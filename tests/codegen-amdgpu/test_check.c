/* Each sequence is checked with its remedy, which is the least that the rule's source asks for, and
 * with a near miss in its place. */
#include "codegen-amdgpu/check/check.h"
#include "codegen-amdgpu/codegen.h"
#include "tests/unit.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#define MFMA "v_mfma_f32_16x16x16_f16 v[0:3], v[4:5], v[6:7], v[8:11]"
#define WMMA "v_wmma_f32_16x16x16_f16 "
#define SET_MODE "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 5"
#define STORE "global_store_dword v0, v1, s[2:3]"

static const struct sequence {
    const char *rule, *arch, *first, *remedy, *near_miss, *second;
} sequences[] = {
    /* clang-format off */
    {"hardware register", "gfx900", SET_MODE, "s_nop 1", "s_nop 0", SET_MODE},
    {"hardware register", "gfx942", "again:\n" SET_MODE, "s_nop 0", "", "s_cbranch_scc1 again"},
    {"lane select", "gfx900", "v_readfirstlane_b32 s0, v0", "s_nop 3", "s_nop 2", "v_readlane_b32 s1, v1, s0"},
    {"division flag", "gfx90a", "v_div_scale_f32 v0, vcc, v1, v2, v1", "s_nop 3", "s_nop 2", "v_div_fmas_f32 v0, v1, v2, v3"},
    {"wide store", "gfx942", "global_store_dwordx4 v[0:1], v[4:7], off", "s_nop 1", "s_nop 0", "v_mov_b32 v6, 0"},
    {"scalar address", "gfx900", "v_readfirstlane_b32 s3, v0", "s_nop 4", "s_nop 3", STORE},
    {"m0", "gfx900", "s_mov_b32 m0, 0", "s_nop 0", "", "s_movrels_b32 s0, s1"},
    {"DPP input", "gfx900", "v_mov_b32 v1, 0", "s_nop 1", "s_nop 0", "v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2]"},
    {"DPP input", "gfx900", "v_cmpx_eq_u32 vcc, 0, v2", "s_nop 4", "s_nop 3", "v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2]"},
    {"scalar constant", "gfx942", "v_readfirstlane_b32 s0, v0", "s_nop 1", "s_nop 0", "v_add_f32 v1, s0, v1"},
    {"lane input", "gfx942", "v_mov_b32 v1, 0", "s_nop 0", "", "v_readfirstlane_b32 s0, v1"},
    {"lane input", "gfx942", "v_cmpx_eq_u32 vcc, 0, v0", "s_nop 3", "s_nop 2", "v_readfirstlane_b32 s0, v1"},
    {"lane input", "gfx950", "v_mov_b32 v1, 0", "s_nop 1", "s_nop 0", "v_permlane32_swap_b32 v0, v1"},
    {"shifted result", "gfx942", "v_mov_b32_sdwa v1, v0 dst_sel:WORD_1", "s_nop 0", "", "v_mov_b32 v2, v1"},
    {"transcendental result", "gfx950", "v_rcp_f32 v1, v0", "s_nop 0", "", "v_fmac_f32 v1, v2, v3"},
    {"transcendental result", "gfx1100", "v_rcp_f32 v1, v0", "s_waitcnt_depctr 0xfff", "s_nop 7", "v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, v1"},
    {"access operand", "gfx1010", STORE, "s_waitcnt_depctr 0xffe3", "s_nop 7", "s_mov_b32 s2, 0"},
    {"scalar load operand", "gfx1010", "s_load_dword s0, s[2:3], 0", "s_mov_b32 null, 0", "s_nop 7", "v_readfirstlane_b32 s2, v0"},
    {"EXEC operand", "gfx1010", "s_mov_b32 s0, exec_lo", "s_waitcnt_depctr 0xfffe", "v_nop", "v_cmpx_eq_u32 0, v0"},
    {"permutation mask", "gfx1100", "v_cmpx_eq_u32 0, v0", "v_mov_b32 v1, v1", "v_nop", "v_permlanex16_b32 v1, v1, s0, s1"},
    {"MFMA of known timing", "gfx942", "", MFMA, "v_mfma_f32_4x4x1_16b_f32 v[0:3], v4, v5, v[0:3]", ""},
    {"MFMA result", "gfx942", MFMA, "s_nop 6", "s_nop 5", "v_add_f32 v20, v3, v3"},
    {"MFMA result", "gfx90a", "v_mfma_f64_16x16x4f64 v[0:7], v[8:9], v[8:9], v[0:7]", "s_nop 15\ns_nop 1", "s_nop 15\ns_nop 0", "ds_write_b32 v9, v7"},
    {"MFMA result", "gfx942", MFMA, "v_mfma_f32_16x16x16_f16 v[2:5], v[6:7], v[6:7], v[0:3]", "v_mfma_f32_16x16x16_f16 v[12:15], v[6:7], v[6:7], v[0:3]", "v_mfma_f32_16x16x16_f16 v[2:5], v[6:7], v[6:7], v[2:5]"},
    {"MFMA addend", "gfx942", MFMA, "s_nop 2", "s_nop 1", "v_mov_b32 v9, 0"},
    {"MFMA input", "gfx942", "v_mov_b32 v7, 0", "s_nop 1", "s_nop 0", MFMA},
    {"dot product", "gfx90a", "v_dot4_u32_u8 v1, v2, v3, v4", "s_nop 2", "s_nop 1", STORE},
    {"dual sources", "gfx1150", "", "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v5", "v_dual_mov_b32 v0, v2 :: v_dual_mov_b32 v1, v4", ""},
    {"dual sources", "gfx1100", "", "v_dual_add_f32 v0, 1.0, v3 :: v_dual_mul_f32 v1, v2, v4", "v_dual_add_f32 v0, 1.0, v3 :: v_dual_mul_f32 v1, v2, v5", ""},
    {"WMMA result", "gfx1100", WMMA "v[0:7], v[8:15], v[8:15], v[0:7]", "v_nop", "s_nop 7", WMMA "v[16:23], v[8:15], v[0:7], v[16:23]"},
    {"release", "gfx942", "buffer_wbl2 sc1", "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)", STORE " sc1"},
    {"release", "gfx1201", "global_wb scope:SCOPE_SYS", "s_wait_storecnt 0", "s_wait_loadcnt 0", STORE},
    {"acquire", "gfx942", "global_load_dword v1, v0, s[2:3] sc1", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", "buffer_inv sc1"},
    {"acquire", "gfx1030", "global_atomic_add v0, v1, s[2:3]", "s_waitcnt_vscnt null, 0", "s_waitcnt vmcnt(0)", "buffer_gl0_inv"},
    {"inner cache", "gfx1030", "buffer_gl1_inv", "buffer_gl0_inv", "", "global_load_dword v1, v0, s[2:3]"},
    {"barrier", "gfx90a", "ds_write_b32 v0, v1", "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)", "s_barrier"},
    {"barrier", "gfx1100", "again:", "s_waitcnt_vscnt null, 0", "", "s_barrier\n" STORE "\ns_cbranch_scc1 again"},
    /* clang-format on */
};

static const char *findings(struct arena *arena, const struct sequence *sequence,
                            const char *middle)
{
    static const char triple[] = "amdgcn-amd-amdhsa";
    const char *text = arena_printf(arena, ".text\n%s\n%s\n%s\ns_endpgm\n", sequence->first, middle,
                                    sequence->second);
    LLVMTargetRef target;
    assert_false(LLVMGetTargetFromTriple(triple, &target, NULL));
    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(target, triple, sequence->arch, "", LLVMCodeGenLevelNone,
                                LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("test", context);
    LLVMSetTarget(module, triple);
    LLVMSetModuleInlineAsm2(module, text, strlen(text));
    LLVMMemoryBufferRef object;
    assert_false(LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &(char *){0},
                                                     &object));

    struct sources sources = {arena};
    struct diagnostics diags = {arena, &sources};
    check_machine_code((struct bytes){LLVMGetBufferStart(object), LLVMGetBufferSize(object)},
                       codegen_find_target(sequence->arch), NO_LOC, &diags);
    LLVMDisposeMemoryBuffer(object);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    LLVMDisposeTargetMachine(machine);
    struct text messages = {arena};
    diag_render_all(&messages, &diags, false);
    return text_string(&messages);
}

static void each_rule_tells_its_remedy_from_a_near_miss(void **state)
{
    for (const struct sequence *s = sequences; s < sequences + COUNT_OF(sequences); s++) {
        assert_string_equal(findings(*state, s, s->remedy), "");
        assert_contains(findings(*state, s, s->near_miss),
                        arena_printf(*state, "%s breaks the rule '%s'", s->arch, s->rule));
    }
}

int main(void)
{
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTarget();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUAsmPrinter();
    LLVMInitializeAMDGPUAsmParser();
    const struct CMUnitTest tests[] = {ARENA_TEST(each_rule_tells_its_remedy_from_a_near_miss)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
