/* Parsing and LLVM both recurse, and a library's caller may have little stack left. */
#pragma once

/* Runs body(context) under arena_guard() on a thread with a large stack, and waits for it.
 * Returns 0, ENOMEM if memory ran out, or the errno value of a thread that could not start. */
int run_on_large_stack(void (*body)(void *context), void *context);
