/* What the emitters of the instruction families share. Internal to the code generator.
 *
 * An emitter adds the LLVM instructions for one IR instruction at the builder's position, and
 * emitters.def names one for each opcode.
 * C leaves the order of arguments open and the output must be reproducible,
 * so give each call that builds an instruction its own statement. */
#pragma once

#include "codegen-amdgpu/codegen.h"
#include "codegen-amdgpu/target.h"
#include "support/bitset.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

enum address_space {
    SPACE_FLAT = 0,
    SPACE_GLOBAL = 1,
    SPACE_LDS = 3,
    SPACE_CONSTANT = 4,
    SPACE_SCRATCH = 5,
};

/* Of the function being emitted. */
struct function_state {
    const struct ir_function *ir;
    LLVMValueRef llvm;
    LLVMValueRef *values;      /* by value id */
    LLVMBasicBlockRef *blocks; /* by block id */
    LLVMBasicBlockRef *ends;   /* the same: the last piece of a block that was cut */
    struct bitset subnormals;  /* found when first needed */
};

struct emitter {
    struct arena *arena; /* lasts as long as the LLVM module */
    const struct codegen_options *options;
    const struct ir_target *target;
    struct diagnostics *diags;

    LLVMContextRef context;
    LLVMModuleRef llvm_module;
    LLVMBuilderRef builder;
    LLVMTypeRef types[IR_TYPE_COUNT];
    struct debug_info *debug; /* NULL without -g */

    const struct ir_module *module; /* the kernel being emitted, with its functions */
    unsigned least_waves;           /* that its registers must leave room for on a SIMD */
    struct map pointers;            /* from an address to the latest pointer made of it */
    bool has_matrix_products, switches_mode;
    struct map globals; /* from an ir_function or ir_variable to its LLVMValueRef */
    struct function_state function;
};

/* Gives the result, or NULL if there is none or it was set by parts. */
typedef LLVMValueRef emitter_function(struct emitter *e, const struct ir_value *inst);

#define EMITTER(op, function) emitter_function function;
/* NOLINTBEGIN(readability-redundant-declaration): one function may serve several opcodes */
#include "codegen-amdgpu/emitters.def"
/* NOLINTEND(readability-redundant-declaration) */
#undef EMITTER

/* Whether it changes the rounding or denormal mode for itself, in a kernel that flushes. */
bool leaves_flushing_mode(const struct ir_value *inst);

/* What an assembly statement must start with. It may name only vector registers. */
const char *emit_hazard_padding(const struct emitter *e);

/* The steps of codegen_compile. */
void emit_variables(struct emitter *e);
void emit_declarations(struct emitter *e);
void emit_body(struct emitter *e, const struct ir_function *fn);

void debug_info_begin(struct emitter *e);
void debug_info_enter(struct emitter *e, const struct ir_function *fn);
void debug_info_locate(struct emitter *e, source_loc loc);
void debug_info_end(struct emitter *e);

/* Appends assembly with the PTX line above the instructions that came from it. */
void append_annotated(const struct emitter *e, const char *assembly, struct text *out);

static inline bool target_has(const struct emitter *e, enum amdgpu_feature feature)
{
    return amdgpu_target_of(e->target)->features & feature;
}

/* Values and types. */

LLVMValueRef emit_value(struct emitter *e, const struct ir_value *value);

static inline LLVMValueRef emit_operand(struct emitter *e, const struct ir_value *inst,
                                        unsigned index)
{
    return emit_value(e, ir_operand(inst, index));
}

static inline void emit_set_part(struct emitter *e, const struct ir_value *inst, unsigned index,
                                 LLVMValueRef value)
{
    e->function.values[inst->parts[index].id] = value;
}

static inline LLVMTypeRef emit_type(const struct emitter *e, enum ir_type type)
{
    return e->types[type];
}

static inline LLVMTypeRef emit_pointer_type(const struct emitter *e, enum address_space space)
{
    return LLVMPointerTypeInContext(e->context, space);
}

/* A constant of any type from its bits; those of a packed type cover both lanes. */
LLVMValueRef emit_constant(struct emitter *e, enum ir_type type, uint64_t bits);

static inline LLVMValueRef emit_i32(struct emitter *e, uint32_t number)
{
    return emit_constant(e, IR_I32, number);
}

static inline LLVMValueRef emit_bool(struct emitter *e, bool truth)
{
    return emit_constant(e, IR_I1, truth);
}

/* Calls. */

struct arguments {
    LLVMValueRef *items;
    unsigned count;
};
#define ARGS(...)                                      \
    ((struct arguments){(LLVMValueRef[]){__VA_ARGS__}, \
                        sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)})
#define NO_ARGS ((struct arguments){NULL, 0})

/* `name` has no type suffixes, which follow from the result and the arguments:
 * emit_intrinsic(e, "llvm.umin", LLVMTypeOf(a), ARGS(a, b)). */
LLVMValueRef emit_intrinsic(struct emitter *e, const char *name, LLVMTypeRef result,
                            struct arguments arguments);

/* The same f16, or value of 32 or 64 bits, about which LLVM knows nothing but whether it is
 * uniform. */
LLVMValueRef emit_opaque(struct emitter *e, LLVMValueRef value);

enum asm_kind {
    ASM_PURE,   /* may be merged, moved and dropped */
    ASM_EFFECT, /* stays in place, and no access moves across it */
};

LLVMValueRef emit_asm(struct emitter *e, enum asm_kind kind, const char *text,
                      const char *constraints, LLVMTypeRef result, struct arguments arguments);

/* Memory. */

/* The pointer that a load, store or atomic accesses, with attr.variable and attr.imm. */
LLVMValueRef emit_access_pointer(struct emitter *e, const struct ir_value *access);

LLVMAtomicOrdering emit_ordering(enum ir_order order);
unsigned emit_sync_scope(struct emitter *e, enum ir_scope scope);

/* Follows every barrier, fence and acquire. LLVM does not count those as writes, and would turn a
 * later load into a scalar one, whose cache they do not invalidate. */
void emit_memory_clobber(struct emitter *e);

/* The rest. */

/* The start of the kernel's arguments, in SPACE_CONSTANT. */
LLVMValueRef emit_arguments(struct emitter *e);

LLVMAttributeRef emit_attribute(const struct emitter *e, const char *name, uint64_t value);

/* Attaches !name !{} to an LLVM instruction. */
void emit_mark(struct emitter *e, LLVMValueRef instruction, const char *name);

/* Tells LLVM that the result of a call or a load is in [low, high). */
void emit_range(struct emitter *e, LLVMValueRef instruction, uint64_t low, uint64_t high);

/* Packs operations of the function that was emitted last. */
void pair_floats(struct emitter *e);
