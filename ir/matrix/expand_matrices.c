/* Expands the matrix operations that are left into shuffles and per-lane arithmetic. */
#include "ir/matrix/product.h"
#include "ir/pass.h"

bool ir_expand_matrices(struct ir_function *fn, struct ir_pass_context *context)
{
    ir_value_list operations = ir_collect(context->scratch, fn, ir_is_matrix_operation);
    for (uint32_t i = operations.count; i--;) {
        struct ir_value *inst = operations.items[i];
        (inst->op == IR_MATRIX_PRODUCT ? ir_expand_product : ir_expand_matrix_load)(inst);
    }
    return operations.count;
}
