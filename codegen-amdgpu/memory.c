/* Addresses, loads, stores and the stack. */
#include "codegen-amdgpu/emit.h"

static enum address_space space_of(enum ir_space space)
{
    static const enum address_space spaces[] = {
        [IR_GENERIC] = SPACE_FLAT, [IR_GLOBAL] = SPACE_GLOBAL, [IR_CONSTANT] = SPACE_CONSTANT,
        [IR_SHARED] = SPACE_LDS,   [IR_LOCAL] = SPACE_SCRATCH, [IR_PARAM] = SPACE_CONSTANT,
    };
    return spaces[space];
}

static LLVMValueRef advance(struct emitter *e, LLVMValueRef pointer, LLVMValueRef bytes)
{
    return LLVMBuildGEP2(e->builder, emit_type(e, IR_I8), pointer, &bytes, 1, "");
}

LLVMValueRef emit_address(struct emitter *e, const struct ir_value *inst)
{
    return LLVMBuildPtrToInt(e->builder, map_get_pointer(&e->globals, inst->attr.variable),
                             emit_type(e, inst->type), "");
}

/* LLVM would turn a power of two into a shift and lose the multiply-add, so the factor is hidden
 * from it: once, at the head of the function. */
static LLVMValueRef hidden_factor(struct emitter *e, int64_t factor)
{
    struct map_entry *entry =
        map_insert(e->arena, &e->function.hidden_factors, &factor, sizeof factor);
    if (!entry->value) {
        LLVMBasicBlockRef current = LLVMGetInsertBlock(e->builder),
                          first = LLVMGetEntryBasicBlock(e->function.llvm);
        entry->value = emit_asm(e, ASM_PURE, "", "=s,0", emit_type(e, IR_I32),
                                ARGS(emit_i32(e, (uint32_t)factor)));
        if (current != first) {
            LLVMInstructionRemoveFromParent(entry->value);
            LLVMBuilderRef builder = LLVMCreateBuilderInContext(e->context);
            LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(first));
            LLVMInsertIntoBuilder(builder, entry->value);
            LLVMDisposeBuilder(builder);
        }
    }
    return entry->value;
}

LLVMValueRef emit_add_scaled(struct emitter *e, const struct ir_value *inst)
{
    bool is_signed = inst->attr.flags & IR_SIGNED_INDEX;
    LLVMTypeRef wide = emit_type(e, IR_I64);
    LLVMValueRef index =
        LLVMBuildIntCast2(e->builder, emit_operand(e, inst, 1), wide, is_signed, "");
    LLVMValueRef factor =
        LLVMBuildIntCast2(e->builder, hidden_factor(e, inst->attr.imm), wide, is_signed, "");
    return LLVMBuildAdd(e->builder, LLVMBuildMul(e->builder, index, factor, ""),
                        emit_operand(e, inst, 0), "");
}

LLVMValueRef emit_window(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef start =
        inst->attr.space == IR_PARAM
            ? emit_arguments(e)
            : emit_intrinsic(e, "llvm.amdgcn.addrspacecast.nonnull",
                             emit_pointer_type(e, SPACE_FLAT),
                             ARGS(LLVMConstNull(emit_pointer_type(e, space_of(inst->attr.space)))));
    return LLVMBuildPtrToInt(e->builder, start, emit_type(e, IR_I64), "");
}

/* LLVM joins neighbouring accesses only if they start from the very same pointer. */
static LLVMValueRef as_pointer(struct emitter *e, LLVMValueRef address, LLVMTypeRef type)
{
    LLVMValueRef latest = map_get_pointer(&e->pointers, address);
    if (latest && LLVMIsAInstruction(latest) && LLVMTypeOf(latest) == type &&
        LLVMGetInstructionParent(latest) == LLVMGetInsertBlock(e->builder))
        return latest;
    LLVMValueRef pointer = LLVMBuildIntToPtr(e->builder, address, type, "");
    map_put_pointer(e->arena, &e->pointers, address, pointer);
    return pointer;
}

LLVMValueRef emit_access_pointer(struct emitter *e, const struct ir_value *access)
{
    const struct ir_attributes *attr = &access->attr;
    LLVMValueRef address = emit_operand(e, access, 0), pointer;
    if (attr->variable)
        pointer = advance(e, map_get_pointer(&e->globals, attr->variable), address);
    else if (attr->space == IR_PARAM)
        pointer = advance(e, emit_arguments(e), address);
    else
        pointer = as_pointer(e, address, emit_pointer_type(e, space_of(attr->space)));
    return attr->imm
               ? advance(e, pointer,
                         emit_constant(e, ir_operand(access, 0)->type,
                                       (uint64_t)attr->imm &
                                           low_mask(ir_type_bits(ir_operand(access, 0)->type))))
               : pointer;
}

static LLVMValueRef qualify(struct emitter *e, const struct ir_value *access,
                            LLVMValueRef instruction, unsigned alignment)
{
    const struct ir_attributes *attr = &access->attr;
    LLVMSetAlignment(instruction, alignment);
    /* Code that counts on a warp's lanes running in step needs its accesses kept in order. */
    LLVMSetVolatile(instruction, attr->flags & IR_VOLATILE ||
                                     (attr->order != IR_WEAK && attr->space == IR_SHARED));
    if (attr->order != IR_WEAK) {
        LLVMSetOrdering(instruction, emit_ordering(attr->order));
        LLVMSetAtomicSyncScopeID(
            instruction,
            emit_sync_scope(e, attr->space == IR_SHARED ? IR_SCOPE_BLOCK : attr->scope));
    }
    if (attr->flags & IR_INVARIANT || attr->space == IR_PARAM || attr->space == IR_CONSTANT)
        emit_mark(e, instruction, "invariant.load");
    if (attr->flags & IR_UNWRITTEN)
        emit_mark(e, instruction, "amdgpu.noclobber");
    if (attr->flags & IR_STREAMING && attr->space == IR_GLOBAL) {
        LLVMValueRef one = emit_i32(e, 1);
        LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(e->context, "nontemporal", 11),
                        LLVMMDNodeInContext(e->context, &one, 1));
    }
    return instruction;
}

/* LLVM would move a vector of bytes one at a time. */
static LLVMTypeRef carrier_type(struct emitter *e, LLVMTypeRef vector, enum ir_type element,
                                unsigned size)
{
    if (element != IR_I8)
        return vector;
    return size <= 4 ? emit_type(e, ir_int_type(8 * size))
                     : LLVMVectorType(emit_type(e, IR_I32), size / 4);
}

static bool goes_by_parts(const struct ir_value *access, unsigned count)
{
    return count == 1 || access->attr.order != IR_WEAK;
}

LLVMValueRef emit_load(struct emitter *e, const struct ir_value *inst)
{
    enum ir_type type = inst->parts->type;
    unsigned step = ir_type_bits(type) / 8, count = inst->part_count;
    LLVMValueRef pointer = emit_access_pointer(e, inst), whole = NULL;
    if (!goes_by_parts(inst, count)) {
        LLVMTypeRef vector = LLVMVectorType(emit_type(e, type), count);
        whole = qualify(
            e, inst,
            LLVMBuildLoad2(e->builder, carrier_type(e, vector, type, step * count), pointer, ""),
            inst->attr.align);
        whole = LLVMBuildBitCast(e->builder, whole, vector, "");
    }
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef part =
            whole ? LLVMBuildExtractElement(e->builder, whole, emit_i32(e, i), "")
                  : LLVMBuildLoad2(e->builder, emit_type(e, type),
                                   i ? advance(e, pointer, emit_i32(e, i * step)) : pointer, "");
        emit_set_part(e, inst, i,
                      whole ? part : qualify(e, inst, part, i ? step : inst->attr.align));
    }
    if (inst->attr.order > IR_RELAXED)
        emit_memory_clobber(e);
    return NULL;
}

LLVMValueRef emit_store(struct emitter *e, const struct ir_value *inst)
{
    enum ir_type type = ir_operand(inst, 1)->type;
    unsigned step = ir_type_bits(type) / 8, count = inst->operand_count - 1;
    LLVMValueRef pointer = emit_access_pointer(e, inst);
    if (goes_by_parts(inst, count)) {
        for (unsigned i = 0; i < count; i++) {
            LLVMValueRef place = i ? advance(e, pointer, emit_i32(e, i * step)) : pointer;
            qualify(e, inst, LLVMBuildStore(e->builder, emit_operand(e, inst, i + 1), place),
                    i ? step : inst->attr.align);
        }
        return NULL;
    }
    LLVMValueRef whole = LLVMGetPoison(LLVMVectorType(emit_type(e, type), count));
    for (unsigned i = 0; i < count; i++)
        whole = LLVMBuildInsertElement(e->builder, whole, emit_operand(e, inst, i + 1),
                                       emit_i32(e, i), "");
    whole = LLVMBuildBitCast(e->builder, whole,
                             carrier_type(e, LLVMTypeOf(whole), type, step * count), "");
    return qualify(e, inst, LLVMBuildStore(e->builder, whole, pointer), inst->attr.align);
}

LLVMValueRef emit_alloca(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef memory =
        LLVMBuildArrayAlloca(e->builder, emit_type(e, IR_I8), emit_operand(e, inst, 0), "");
    LLVMSetAlignment(memory, inst->attr.align);
    return LLVMBuildPtrToInt(e->builder, memory, emit_type(e, IR_I32), "");
}

LLVMValueRef emit_stack_save(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef top =
        emit_intrinsic(e, "llvm.stacksave", emit_pointer_type(e, SPACE_SCRATCH), NO_ARGS);
    return LLVMBuildPtrToInt(e->builder, top, emit_type(e, inst->type), "");
}

LLVMValueRef emit_stack_restore(struct emitter *e, const struct ir_value *inst)
{
    LLVMValueRef top = LLVMBuildIntToPtr(e->builder, emit_operand(e, inst, 0),
                                         emit_pointer_type(e, SPACE_SCRATCH), "");
    return emit_intrinsic(e, "llvm.stackrestore", emit_type(e, IR_VOID), ARGS(top));
}
