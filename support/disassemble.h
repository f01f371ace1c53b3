/* Calls LLVM's AMDGPU disassembler in a way that avoids a fault of it. */
#pragma once

#include "support/bits.h"

/* LLVMDisasmInstruction, which this folder may not name. */
typedef size_t disassembler_function(void *disassembler, uint8_t *bytes, uint64_t size,
                                     uint64_t address, char *text, size_t text_size);

/* Gives the size of the instruction, or 0 if there is none. */
uint8_t disassemble_safely(disassembler_function *function, void *disassembler, const void *bytes,
                           size_t available, char *text, size_t text_size);
