/* Addresses, loads and stores. */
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

/* LLVM would lose the multiply-add if it saw a power of two, or one product with several uses. So
 * the factor is the low half of a hidden number that is this instruction's own. */
static LLVMValueRef hidden_factor(struct emitter *e, const struct ir_value *inst)
{
    uint64_t number = (uint64_t)inst->id << 32 | (uint32_t)inst->attr.imm;
    return LLVMBuildTrunc(e->builder, emit_opaque(e, emit_constant(e, IR_I64, number)),
                          emit_type(e, IR_I32), "");
}

LLVMValueRef emit_add_scaled(struct emitter *e, const struct ir_value *inst)
{
    bool is_signed = inst->attr.flags & IR_SIGNED_INDEX;
    LLVMTypeRef wide = emit_type(e, IR_I64);
    LLVMValueRef index =
        LLVMBuildIntCast2(e->builder, emit_operand(e, inst, 1), wide, is_signed, "");
    LLVMValueRef factor =
        LLVMBuildIntCast2(e->builder, hidden_factor(e, inst), wide, is_signed, "");
    /* Before RDNA the factor first takes the one place for a scalar operand. The base gets that
     * back only if LLVM cannot see its halves. */
    LLVMValueRef base = emit_operand(e, inst, 0);
    if (e->target->generation < 10)
        base = emit_opaque(e, base);
    return LLVMBuildAdd(e->builder, LLVMBuildMul(e->builder, index, factor, ""), base, "");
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

/* Libraries count on an ordered access of up to 16 bytes being one transaction, as on NVIDIA's
 * GPUs. Returns the number of elements in one. */
static unsigned transaction_length(const struct ir_value *access, enum ir_type element)
{
    unsigned size = ir_access_size(access), step = ir_type_bits(element) / 8;
    if (access->attr.order != IR_WEAK)
        size = (unsigned)min_u64(size & -size, min_u64(access->attr.align, 16));
    return (unsigned)max_u64(size / step, 1);
}

/* LLVM would move a vector of bytes one at a time, and its atomic accesses are scalars. */
static LLVMTypeRef carrier_type(struct emitter *e, const struct ir_value *access,
                                enum ir_type element, unsigned length)
{
    unsigned bits = length * ir_type_bits(element);
    bool is_weak = access->attr.order == IR_WEAK;
    if (length == 1)
        return emit_type(e, element);
    if (is_weak && element != IR_I8)
        return LLVMVectorType(emit_type(e, element), length);
    return bits <= (is_weak ? 32 : 64) ? emit_type(e, ir_int_type(bits))
                                       : LLVMVectorType(emit_type(e, IR_I32), bits / 32);
}

/* LLVM has no atomic access of 16 bytes. A volatile one passes every cache that a relaxed one at
 * system scope does, and a fence gives it its order. */
static bool is_too_wide_for_atomic(const struct ir_value *access, enum ir_type element)
{
    return access->attr.order != IR_WEAK &&
           transaction_length(access, element) * ir_type_bits(element) > 64;
}

static void fence_for(struct emitter *e, const struct ir_value *access, enum ir_type element)
{
    if (access->attr.order > IR_RELAXED && is_too_wide_for_atomic(access, element))
        emit_fence(e, access);
}

static void qualify(struct emitter *e, const struct ir_value *access, LLVMValueRef instruction,
                    enum ir_type element, unsigned offset)
{
    const struct ir_attributes *attr = &access->attr;
    bool is_wide = is_too_wide_for_atomic(access, element);
    LLVMSetAlignment(instruction, 1u << __builtin_ctz(attr->align | offset));
    /* Code that counts on a warp's lanes running in step needs its accesses kept in order. */
    LLVMSetVolatile(instruction, attr->flags & (IR_VOLATILE | IR_RELOADS) || is_wide ||
                                     (attr->order != IR_WEAK && attr->space == IR_SHARED));
    if (attr->order != IR_WEAK && !is_wide) {
        LLVMSetOrdering(instruction, emit_ordering(attr->order));
        LLVMSetAtomicSyncScopeID(
            instruction,
            emit_sync_scope(e, attr->space == IR_SHARED ? IR_SCOPE_BLOCK : attr->scope));
    }
    if (attr->flags & IR_INVARIANT || attr->space == IR_PARAM || attr->space == IR_CONSTANT)
        emit_mark(e, instruction, "invariant.load");
    if (attr->flags & IR_UNWRITTEN)
        emit_mark(e, instruction, "amdgpu.noclobber");
    if (attr->flags & IR_STREAMING && !is_wide && attr->space == IR_GLOBAL) {
        LLVMValueRef one = emit_i32(e, 1);
        LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(e->context, "nontemporal", 11),
                        LLVMMDNodeInContext(e->context, &one, 1));
    }
}

static LLVMValueRef pointer_to(struct emitter *e, LLVMValueRef start, unsigned offset)
{
    return offset ? advance(e, start, emit_i32(e, offset)) : start;
}

LLVMValueRef emit_load(struct emitter *e, const struct ir_value *inst)
{
    enum ir_type type = inst->parts->type;
    unsigned length = transaction_length(inst, type);
    LLVMValueRef start = emit_access_pointer(e, inst);
    for (unsigned first = 0; first < inst->part_count; first += length) {
        unsigned offset = first * ir_type_bits(type) / 8;
        LLVMValueRef whole = LLVMBuildLoad2(e->builder, carrier_type(e, inst, type, length),
                                            pointer_to(e, start, offset), "");
        qualify(e, inst, whole, type, offset);
        if (length > 1)
            whole =
                LLVMBuildBitCast(e->builder, whole, LLVMVectorType(emit_type(e, type), length), "");
        for (unsigned i = 0; i < length; i++)
            emit_set_part(e, inst, first + i,
                          length > 1
                              ? LLVMBuildExtractElement(e->builder, whole, emit_i32(e, i), "")
                              : whole);
    }
    fence_for(e, inst, type);
    if (inst->attr.order > IR_RELAXED)
        emit_memory_clobber(e);
    return NULL;
}

static LLVMValueRef gather(struct emitter *e, const struct ir_value *store, unsigned first,
                           unsigned length)
{
    enum ir_type type = ir_operand(store, 1)->type;
    if (length == 1)
        return emit_operand(e, store, first + 1);
    LLVMValueRef whole = LLVMGetPoison(LLVMVectorType(emit_type(e, type), length));
    for (unsigned i = 0; i < length; i++)
        whole = LLVMBuildInsertElement(e->builder, whole, emit_operand(e, store, first + i + 1),
                                       emit_i32(e, i), "");
    return LLVMBuildBitCast(e->builder, whole, carrier_type(e, store, type, length), "");
}

LLVMValueRef emit_store(struct emitter *e, const struct ir_value *inst)
{
    enum ir_type type = ir_operand(inst, 1)->type;
    unsigned length = transaction_length(inst, type);
    LLVMValueRef start = emit_access_pointer(e, inst);
    fence_for(e, inst, type);
    for (unsigned first = 0; first < inst->operand_count - 1; first += length) {
        unsigned offset = first * ir_type_bits(type) / 8;
        LLVMValueRef whole = gather(e, inst, first, length);
        qualify(e, inst, LLVMBuildStore(e->builder, whole, pointer_to(e, start, offset)), type,
                offset);
    }
    return NULL;
}
