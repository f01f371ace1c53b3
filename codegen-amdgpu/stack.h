/* Sizes the private memory of a kernel that ir_divide_stack gave a stack. */
#pragma once

/* On such a kernel: the bytes asked for, or 0 for the default, and the most that a lane can have.
 */
#define STACK_SIZE_ATTRIBUTE "ptx2gfx-stack-size"
#define STACK_LIMIT_ATTRIBUTE "ptx2gfx-stack-limit"

/* The pass defines these for assembly statements. */
#define STACK_START_SYMBOL ".Lptx2gfx_stack_start"
#define LARGEST_FRAME_SYMBOL ".Lptx2gfx_largest_frame"

#ifdef __cplusplus
extern "C" {
#endif

/* Holds for all code that the process generates. */
void stack_add_pass(void);

#ifdef __cplusplus
}
#endif
