/* How many registers of a thread hold each matrix of mma, wmma and wgmma. */
#pragma once

#include "ptx-parser/ptx.h"

enum ptx_matrix { PTX_MATRIX_A, PTX_MATRIX_B, PTX_MATRIX_C, PTX_MATRIX_D };

struct ptx_fragment {
    enum ptx_type element_type;
    unsigned element_bits; /* with any padding */
    enum ptx_type register_type;
    unsigned register_count;
};

struct ptx_fragment ptx_fragment_of(const struct ptx_instruction *inst, enum ptx_matrix matrix);

static inline bool ptx_is_sparse(const struct ptx_instruction *inst)
{
    return ptx_has(inst, PTX_MOD_SP) || ptx_has(inst, PTX_MOD_SP_ORDERED_METADATA);
}
