/* The helpers of emit.h. */
#include "codegen-amdgpu/emit.h"

LLVMValueRef emit_constant(struct emitter *e, enum ir_type type, uint64_t bits)
{
    LLVMValueRef integer = LLVMConstInt(emit_type(e, ir_int_type(ir_type_bits(type))), bits, false);
    if (ir_types[type].lanes == 1)
        return LLVMConstBitCast(integer, emit_type(e, type));
    LLVMValueRef lanes[] = {emit_constant(e, ir_types[type].lane, bits & 0xffff),
                            emit_constant(e, ir_types[type].lane, bits >> 16)};
    return LLVMConstVector(lanes, 2);
}

LLVMValueRef emit_value(struct emitter *e, const struct ir_value *value)
{
    if (ir_is_const(value))
        return emit_constant(e, value->type, ir_const_bits(value));
    return value->op == IR_UNDEF ? LLVMGetUndef(emit_type(e, value->type))
                                 : e->function.values[value->id];
}

static LLVMTypeRef signature(struct emitter *e, LLVMTypeRef result, struct arguments arguments)
{
    LLVMTypeRef *types = ARENA_ARRAY(e->arena, LLVMTypeRef, arguments.count);
    for (unsigned i = 0; i < arguments.count; i++)
        types[i] = LLVMTypeOf(arguments.items[i]);
    return LLVMFunctionType(result, types, arguments.count, false);
}

/* The intrinsics whose name depends on more than the type of their result: bit 0 stands for the
 * result, and bit n for argument n - 1. */
static const struct {
    const char *name;
    unsigned typed;
} overloads[] = {
    {"llvm.is.fpclass", 2},
    {"llvm.ldexp", 5},
    {"llvm.fptosi.sat", 3},
    {"llvm.fptoui.sat", 3},
    {"llvm.amdgcn.frexp.exp", 3},
    {"llvm.amdgcn.addrspacecast.nonnull", 3},
    {"llvm.amdgcn.wmma.f32.16x16x16.f16", 3},
    {"llvm.amdgcn.wmma.f32.16x16x16.bf16", 3},
    {"llvm.amdgcn.wmma.i32.16x16x16.iu8", 5},
};

static LLVMValueRef declare_intrinsic(struct emitter *e, const char *name, LLVMTypeRef type,
                                      struct arguments arguments)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name)),
             typed = LLVMIntrinsicIsOverloaded(id) != 0, count = 0;
    for (size_t i = 0; typed && i < COUNT_OF(overloads); i++)
        typed = strcmp(overloads[i].name, name) ? typed : overloads[i].typed;
    LLVMTypeRef types[3];
    for (unsigned i = 0; typed >> i; i++) {
        if (typed >> i & 1)
            types[count++] = i ? LLVMTypeOf(arguments.items[i - 1]) : LLVMGetReturnType(type);
    }
    return LLVMGetIntrinsicDeclaration(e->llvm_module, id, types, count);
}

LLVMValueRef emit_intrinsic(struct emitter *e, const char *name, LLVMTypeRef result,
                            struct arguments arguments)
{
    LLVMTypeRef type = signature(e, result, arguments);
    LLVMValueRef function = declare_intrinsic(e, name, type, arguments);
    return LLVMBuildCall2(e->builder, type, function, arguments.items, arguments.count, "");
}

LLVMAttributeRef emit_attribute(const struct emitter *e, const char *name, uint64_t value)
{
    return LLVMCreateEnumAttribute(e->context, LLVMGetEnumAttributeKindForName(name, strlen(name)),
                                   value);
}

/* Outside pixel shaders this intrinsic is a copy. llvm.arithmetic.fence fails on uniform values. */
LLVMValueRef emit_opaque(struct emitter *e, LLVMValueRef value)
{
    LLVMTypeRef half = emit_type(e, IR_F16), bits = emit_type(e, IR_I16);
    LLVMTypeRef type = LLVMTypeOf(value);
    if (type == half || type == bits) {
        value = LLVMBuildBitCast(e->builder, value, bits, "");
        value = emit_opaque(e, LLVMBuildZExt(e->builder, value, emit_type(e, IR_I32), ""));
        return LLVMBuildBitCast(e->builder, LLVMBuildTrunc(e->builder, value, bits, ""), type, "");
    }
    return emit_intrinsic(e, "llvm.amdgcn.softwqm", type, ARGS(value));
}

LLVMValueRef emit_asm(struct emitter *e, enum asm_kind kind, const char *text,
                      const char *constraints, LLVMTypeRef result, struct arguments arguments)
{
    LLVMTypeRef type = signature(e, result, arguments);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints),
                                         kind == ASM_EFFECT, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call =
        LLVMBuildCall2(e->builder, type, code, arguments.items, arguments.count, "");
    LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, emit_attribute(e, "nounwind", 0));
    if (kind == ASM_PURE) {
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, emit_attribute(e, "memory", 0));
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                                 emit_attribute(e, "willreturn", 0));
    }
    return call;
}

static void attach(struct emitter *e, LLVMValueRef instruction, const char *name,
                   LLVMMetadataRef *items, size_t count)
{
    LLVMSetMetadata(
        instruction, LLVMGetMDKindIDInContext(e->context, name, (unsigned)strlen(name)),
        LLVMMetadataAsValue(e->context, LLVMMDNodeInContext2(e->context, items, count)));
}

void emit_mark(struct emitter *e, LLVMValueRef instruction, const char *name)
{
    attach(e, instruction, name, NULL, 0);
}

void emit_range(struct emitter *e, LLVMValueRef instruction, uint64_t low, uint64_t high)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMMetadataRef bounds[] = {LLVMValueAsMetadata(LLVMConstInt(type, low, false)),
                                LLVMValueAsMetadata(LLVMConstInt(type, high, false))};
    attach(e, instruction, "range", bounds, 2);
}
