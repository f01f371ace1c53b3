/* The call into lld, which has only a C++ interface. */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Its messages go to standard error. */
bool run_lld(int count, const char *const *arguments);

#ifdef __cplusplus
}
#endif
