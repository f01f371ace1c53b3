/* Follows every path from each instruction, as far as a rule reaches. Calls and returns end a path.
 */
#include "codegen-amdgpu/check/check.h"

#include "codegen-amdgpu/check/rules.h"
#include "support/vec.h"

#include <llvm-c/Core.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Object.h>
#include <llvm-c/Target.h>

/* There is one for each word of code. */
struct place {
    const struct instruction *inst;
    uint32_t search;   /* the latest that came here */
    unsigned distance; /* the least with which it did */
};

struct step {
    int64_t word;
    unsigned distance;
};

struct checker {
    struct arena *arena;
    const struct ir_target *target;
    source_loc loc;
    struct diagnostics *diags;
    enum family family;
    struct place *places;
    size_t words;
    uint32_t search;
    VEC(struct step) steps;
};

static enum family family_of(const struct ir_target *target)
{
    static const struct {
        const char *prefix;
        enum family family;
    } families[] = {
        {"gfx90a", CDNA2}, {"gfx90", GCN5},     {"gfx9", CDNA3},  {"gfx101", RDNA1},
        {"gfx10", RDNA2},  {"gfx115", RDNA3_5}, {"gfx11", RDNA3}, {"", RDNA4},
    };
    size_t i = 0;
    while (strncmp(target->name, families[i].prefix, strlen(families[i].prefix)) != 0)
        i++;
    return families[i].family;
}

static void step_from(struct checker *c, const struct instruction *inst, unsigned distance)
{
    int64_t next = (inst->offset + inst->size) / 4;
    if (inst->traits & BRANCHES)
        VEC_PUSH(c->arena, &c->steps, (struct step){next + (int16_t)inst->immediate, distance});
    if (!(inst->traits & LEAVES))
        VEC_PUSH(c->arena, &c->steps, (struct step){next, distance});
}

static void follow(struct checker *c, const struct rule *rule, const struct instruction *first)
{
    c->search++;
    c->steps.count = 0;
    step_from(c, first, 0);
    while (c->steps.count) {
        struct step step = VEC_POP(&c->steps);
        struct place *place = (uint64_t)step.word < c->words ? &c->places[step.word] : NULL;
        if (!place || !place->inst ||
            (place->search == c->search && place->distance <= step.distance))
            continue;
        *place = (struct place){place->inst, c->search, step.distance};
        struct pair pair = {first, place->inst, c->family};
        if (rule->needs(pair) > step.distance) {
            diag_error(c->diags, c->loc,
                       "internal error: code for %s breaks the rule '%s': '%s' at %#x comes too "
                       "soon after '%s' at %#x",
                       c->target->name, rule->name, pair.second->text, pair.second->offset,
                       first->text, first->offset);
            return;
        }
        step.distance += rule->distance(pair);
        if (step.distance < rule->reach)
            step_from(c, pair.second, step.distance);
    }
}

static void apply(struct checker *c, const struct rule *rules)
{
    for (const struct rule *rule = rules; rule->name; rule++) {
        for (size_t i = 0; rule->families & c->family && i < c->words; i++) {
            if (c->places[i].inst && c->places[i].inst->traits & rule->first)
                follow(c, rule, c->places[i].inst);
        }
    }
}

static void decode_all(struct checker *c, struct bytes code)
{
    LLVMInitializeAMDGPUDisassembler();
    LLVMDisasmContextRef disassembler =
        LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", c->target->name, NULL, 0, NULL, NULL);
    c->words = code.size / 4;
    c->places = ARENA_ARRAY(c->arena, struct place, c->words);
    for (uint32_t offset = 0; offset / 4 < c->words;) {
        const struct instruction *inst =
            decode_instruction(c->arena, disassembler, c->target->generation, code, offset);
        if (!inst) {
            diag_error(c->diags, c->loc, "internal error: code for %s has no instruction at %#x",
                       c->target->name, offset);
            break;
        }
        c->places[offset / 4].inst = inst;
        offset += inst->size;
    }
    LLVMDisasmDispose(disassembler);
}

/* A view into `object`. */
static struct bytes find_code(struct bytes object)
{
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(object.data, object.size, "", false);
    LLVMBinaryRef file = LLVMCreateBinary(buffer, NULL, &(char *){0});
    LLVMSectionIteratorRef section = LLVMObjectFileCopySectionIterator(file);
    struct bytes code = {0};
    for (; !LLVMObjectFileIsSectionIteratorAtEnd(file, section); LLVMMoveToNextSection(section)) {
        const char *name = LLVMGetSectionName(section);
        if (name && !strcmp(name, ".text"))
            code = (struct bytes){LLVMGetSectionContents(section), LLVMGetSectionSize(section)};
    }
    LLVMDisposeSectionIterator(section);
    LLVMDisposeBinary(file);
    LLVMDisposeMemoryBuffer(buffer);
    return code;
}

void check_machine_code(struct bytes object, const struct ir_target *target, source_loc loc,
                        struct diagnostics *diags)
{
    struct checker c = {arena_new(), target, loc, diags, family_of(target)};
    decode_all(&c, find_code(object));
    apply(&c, hazard_rules);
    apply(&c, matrix_rules);
    apply(&c, ordering_rules);
    arena_free(c.arena);
}
