/* The loader's reading of code objects and bundles. */
#include "loader/loader.h"
#include "tests/fuzz/fuzz.h"

/* The sanitizers watch these reads. */
static void read_kernel(const ptx2gfx_kernel_info *kernel)
{
    volatile size_t length = strlen(kernel->name) + strlen(kernel->scheduling_reason);
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        length += strlen(kernel->parameters[i]->name) + strlen(kernel->parameters[i]->type);
    (void)length;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ptx2gfx_binary *binary;
    if (ptx2gfx_binary_read(data, size, &binary)) {
        if (!*ptx2gfx_loader_error())
            abort();
        return 0;
    }
    for (uint32_t i = 0; i < ptx2gfx_binary_code_count(binary); i++) {
        const ptx2gfx_code_info *code = ptx2gfx_binary_code(binary, i);
        for (uint32_t j = 0; j < code->kernel_count; j++)
            read_kernel(code->kernels[j]);
    }
    ptx2gfx_binary_free(binary);
    return 0;
}
