/* Fat binaries, and the ELF files and archives around them. */
#include "container/container.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct diagnostics diags = {arena};
    struct container_set set = {arena};
    struct bytes file = {arena_copy(arena, data, size), size};
    expect_explanation(&diags, container_read(&set, "input", file, &diags));
    VEC_EACH (module, &set.modules) {
        VEC_EACH (image, &module->images)
            expect_explanation(&diags, container_unpack(arena, module, image, &diags));
    }
    arena_free(arena);
    return 0;
}
