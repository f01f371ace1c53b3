#include "codegen-amdgpu/repairs/faults.h"

#include "support/diagnostics.h"

#include <llvm/Config/llvm-config.h>
#include <string.h>

#if LLVM_VERSION_MAJOR != 22
#error "Only LLVM 22 is tested, and another may miscompile silently. See docs/architecture.md."
#endif

static const struct {
    const char *listed, *fault;
} repairs[] = {
#define REPAIR(name, fault, ...) {",repair_" #name ",", fault},
#include "codegen-amdgpu/repairs/faults.def"
#undef REPAIR
};

static bool is_off[REPAIR_COUNT];

void choose_repairs(const char *disabled, struct diagnostics *diags)
{
    const char *list = disabled ? arena_printf(diags->arena, ",%s,", disabled) : "";
    for (unsigned i = 0; i < REPAIR_COUNT; i++) {
        is_off[i] = strstr(list, repairs[i].listed);
        if (is_off[i])
            diag_warning(diags, NO_LOC, "a repair is off, so the code may be wrong: LLVM %s",
                         repairs[i].fault);
    }
}

bool is_repaired(enum repair repair)
{
    return !is_off[repair];
}
