/* Translates saxpy.ptx, which it reads from standard input, and runs it on the emulator.
 * For an AMD GPU, open it with ptx2gfx_gpu_open(NULL, NULL, &gpu). */
#include <ptx2gfx/emulator.h>
#include <ptx2gfx/loader.h>
#include <ptx2gfx/ptx2gfx.h>
#include <stdio.h>
#include <stdlib.h>

static void check(ptx2gfx_loader_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", ptx2gfx_loader_error());
        exit(1);
    }
}

int main(void)
{
    ptx2gfx_gpu *gpu;
    check(ptx2gfx_gpu_open(ptx2gfx_emulator_lookup, "gfx1100", &gpu));

    static char ptx[1 << 16];
    struct ptx2gfx_input input = {"saxpy.ptx", ptx, fread(ptx, 1, sizeof ptx, stdin)};
    struct ptx2gfx_options options = PTX2GFX_OPTIONS_INIT;
    options.arch = ptx2gfx_gpu_describe(gpu)->arch;
    struct ptx2gfx_result *result = ptx2gfx_translate(&input, 1, &options);
    fputs(ptx2gfx_result_log(result), stderr);

    size_t size;
    const void *code = ptx2gfx_result_output(result, &size);
    ptx2gfx_module *module;
    check(ptx2gfx_module_load(gpu, code, size, &module));
    ptx2gfx_result_free(result);

    float *y, a = 2;
    unsigned n = 1;
    check(ptx2gfx_gpu_allocate(gpu, PTX2GFX_MEMORY_HOST, sizeof *y, (void **)&y));
    *y = 14;
    ptx2gfx_launch launch = {sizeof launch, .grid = {1, 1, 1}, .block = {32, 1, 1}};
    check(ptx2gfx_module_launch(module, "saxpy", &launch, (void *[]){&n, &a, &y, &y}));
    printf("%g\n", *y);

    ptx2gfx_gpu_free(gpu, y);
    ptx2gfx_module_free(module);
    ptx2gfx_gpu_close(gpu);
}
