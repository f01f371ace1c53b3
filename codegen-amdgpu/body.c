/* A function's blocks, and the instructions that move between them. */
#include "codegen-amdgpu/emit.h"

#include <string.h>

static emitter_function *const emitters[IR_OP_COUNT] = {
#define EMITTER(op, function) [IR_##op] = function,
#include "codegen-amdgpu/emitters.def"
#undef EMITTER
};

LLVMValueRef emit_phi(struct emitter *e, const struct ir_value *inst)
{
    return LLVMBuildPhi(e->builder, emit_type(e, inst->type), "");
}

LLVMValueRef emit_copy(struct emitter *e, const struct ir_value *inst)
{
    return emit_operand(e, inst, 0);
}

static LLVMBasicBlockRef successor(const struct emitter *e, const struct ir_value *inst,
                                   unsigned index)
{
    return e->function.blocks[inst->block->successors[index]->id];
}

LLVMValueRef emit_jump(struct emitter *e, const struct ir_value *inst)
{
    return LLVMBuildBr(e->builder, successor(e, inst, 0));
}

static bool is_short_detour(const struct ir_block *block)
{
    enum { LONGEST = 6 };
    const struct ir_block *arm = block->successors[0];
    if (arm->successor_count != 1 || arm->successors[0] != block->successors[1])
        return false;
    unsigned length = 0;
    for (const struct ir_value *inst = arm->first; inst != arm->last && length <= LONGEST;
         inst = inst->next)
        length += ir_is(inst, OP_COSTLY) ? LONGEST : inst->op != IR_BITCAST && inst->op != IR_ZEXT;
    return length <= LONGEST;
}

static void weigh(struct emitter *e, LLVMValueRef branch, uint32_t if_true, uint32_t if_false)
{
    LLVMValueRef weights[] = {LLVMMDStringInContext(e->context, "branch_weights", 14),
                              emit_i32(e, if_true), emit_i32(e, if_false)};
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(e->context, "prof", 4),
                    LLVMMDNodeInContext(e->context, weights, COUNT_OF(weights)));
}

LLVMValueRef emit_branch(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef branch = LLVMBuildCondBr(e->builder, emit_operand(e, inst, 0),
                                          successor(e, inst, 0), successor(e, inst, 1));
    if (inst->attr.flags & IR_RARE) {
        weigh(e, branch, 1, 1000);
    } else if (is_short_detour(inst->block)) {
        /* Then LLVM does not test whether any lane takes the arm. */
        weigh(e, branch, 1000, 1);
    }
    return branch;
}

LLVMValueRef emit_return(struct emitter *e, const struct ir_value *inst)
{
    if (!inst->operand_count)
        return LLVMBuildRetVoid(e->builder);
    LLVMValueRef results =
        LLVMGetPoison(LLVMGetReturnType(LLVMGlobalGetValueType(e->function.llvm)));
    for (uint32_t i = 0; i < inst->operand_count; i++)
        results = LLVMBuildInsertValue(e->builder, results, emit_operand(e, inst, i), i, "");
    return LLVMBuildRet(e->builder, results);
}

LLVMValueRef emit_trap(struct emitter *e, const struct ir_value *inst)
{
    emit_intrinsic(e, "llvm.trap", emit_type(e, inst->type), NO_ARGS);
    /* On gfx11, after a trap that ends its block, LLVM expands no pseudo-instruction of later
     * blocks. */
    emit_memory_clobber(e);
    return LLVMBuildUnreachable(e->builder);
}

LLVMValueRef emit_call(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef callee = map_get_pointer(&e->globals, inst->attr.callee);
    LLVMValueRef *arguments = ARENA_ARRAY(e->arena, LLVMValueRef, inst->operand_count);
    for (uint32_t i = 0; i < inst->operand_count; i++)
        arguments[i] = emit_operand(e, inst, i);
    LLVMValueRef call = LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(callee), callee,
                                       arguments, inst->operand_count, "");
    for (uint32_t i = 0; i < inst->part_count; i++)
        emit_set_part(e, inst, i, LLVMBuildExtractValue(e->builder, call, i, ""));
    return NULL;
}

static void allocate_locals(struct emitter *e, const struct ir_function *fn)
{
    VEC_EACH (local, &fn->locals) {
        LLVMValueRef slot =
            LLVMBuildAlloca(e->builder, LLVMArrayType2(emit_type(e, IR_I8), (*local)->size), "");
        /* While LLVM works out its address, it may keep SCC in the lowest bit. */
        LLVMSetAlignment(slot, (unsigned)max_u64((*local)->align, 2));
        map_put_pointer(e->arena, &e->globals, *local, slot);
    }
}

/* Otherwise LLVM would move a long computation to its last use, and keep all its inputs live. */
static void pin_results(struct emitter *e)
{
    static const char name[] = "llvm.fake.use";
    LLVMValueRef use = LLVMGetIntrinsicDeclaration(
        e->llvm_module, LLVMLookupIntrinsicID(name, strlen(name)), NULL, 0);
    LLVMValueRef inst = LLVMGetLastInstruction(LLVMGetInsertBlock(e->builder));
    for (; inst; inst = LLVMGetPreviousInstruction(inst)) {
        LLVMTypeRef type = LLVMTypeOf(inst);
        if (!LLVMGetFirstUse(inst) && type != emit_type(e, IR_VOID) &&
            LLVMGetTypeKind(type) != LLVMStructTypeKind && type != emit_type(e, IR_I1))
            LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(use), use, &inst, 1, "");
    }
}

/* LLVM's time grows with the square of a block's length, and it joins blocks again unless a branch
 * parts them that it cannot see through. */
static void cut_block(struct emitter *e)
{
    pin_results(e);
    LLVMBasicBlockRef detour = LLVMAppendBasicBlockInContext(e->context, e->function.llvm, ""),
                      rest = LLVMAppendBasicBlockInContext(e->context, e->function.llvm, "");
    /* LLVM must write the register itself, or it would overlook the hazards of that. */
    LLVMValueRef zero =
        emit_asm(e, ASM_EFFECT, "", "=s,0", emit_type(e, IR_I32), ARGS(emit_i32(e, 0)));
    LLVMBuildCondBr(e->builder, LLVMBuildIsNull(e->builder, zero, ""), rest, detour);
    LLVMPositionBuilderAtEnd(e->builder, detour);
    emit_asm(e, ASM_EFFECT, "", "", emit_type(e, IR_VOID), NO_ARGS);
    LLVMBuildBr(e->builder, rest);
    LLVMPositionBuilderAtEnd(e->builder, rest);
}

static void emit_block(struct emitter *e, const struct ir_block *block)
{
    enum { HEAVIEST_BLOCK = 4096, WEIGHT_OF_ACCESS = 16 };
    unsigned weight = 0;
    IR_EACH_INST (inst, block) {
        weight +=
            inst->op == IR_LOAD || inst->op == IR_STORE ? WEIGHT_OF_ACCESS : inst->op != IR_PHI;
        if (weight > HEAVIEST_BLOCK) {
            cut_block(e);
            weight = 0;
        }
        debug_info_locate(e, inst->loc);
        e->function.values[inst->id] = emitters[inst->op](e, inst);
    }
    e->function.ends[block->id] = LLVMGetInsertBlock(e->builder);
}

static void complete_phis(struct emitter *e, const struct ir_block *block)
{
    IR_EACH_PHI (phi, block) {
        for (uint32_t i = 0; i < phi->operand_count; i++) {
            LLVMValueRef input = emit_operand(e, phi, i);
            LLVMAddIncoming(e->function.values[phi->id], &input,
                            &e->function.ends[block->predecessors.items[i]->id], 1);
        }
    }
}

void emit_body(struct emitter *e, const struct ir_function *fn)
{
    struct function_state *state = &e->function;
    *state = (struct function_state){fn, map_get_pointer(&e->globals, fn),
                                     ARENA_ARRAY(e->arena, LLVMValueRef, fn->value_count),
                                     ARENA_ARRAY(e->arena, LLVMBasicBlockRef, fn->block_count),
                                     ARENA_ARRAY(e->arena, LLVMBasicBlockRef, fn->block_count)};
    for (uint32_t i = 0; i < fn->parameters.count; i++)
        state->values[fn->parameters.items[i]->id] = LLVMGetParam(state->llvm, i);
    IR_EACH_BLOCK (block, fn)
        state->blocks[block->id] = LLVMAppendBasicBlockInContext(e->context, state->llvm, "");
    debug_info_enter(e, fn);
    IR_EACH_BLOCK (block, fn) {
        LLVMPositionBuilderAtEnd(e->builder, state->blocks[block->id]);
        if (block == fn->entry)
            allocate_locals(e, fn);
        emit_block(e, block);
    }
    IR_EACH_BLOCK (block, fn)
        complete_phis(e, block);
}
