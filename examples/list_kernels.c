/* Lists the kernels that the build translated and embedded. */
#include "kernels.h"

#include <ptx2gfx/loader.h>
#include <stdio.h>

int main(void)
{
    ptx2gfx_binary *binary;
    if (ptx2gfx_binary_read(kernels, kernels_size, &binary))
        return 1;
    for (uint32_t i = 0; i < ptx2gfx_binary_code_count(binary); i++) {
        const ptx2gfx_code_info *code = ptx2gfx_binary_code(binary, i);
        printf("%s for %s\n", code->kernels[0]->name, code->arch);
    }
    ptx2gfx_binary_free(binary);
}
