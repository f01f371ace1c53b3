/* Which of the repairs in faults.def are made. Like the repairs, the choice holds for the process.
 */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum repair {
#define REPAIR(name, ...) REPAIR_##name,
#include "codegen-amdgpu/repairs/faults.def"
#undef REPAIR
    REPAIR_COUNT
};

struct diagnostics;

/* Switches off those that the list names, with a warning each. It has commas, or is NULL. */
void choose_repairs(const char *disabled, struct diagnostics *diags);

bool is_repaired(enum repair repair);

#ifdef __cplusplus
}
#endif
