/* The IR's reader and verifier, and the printer on what they accept. */
#include "ir/text.h"
#include "ir/verify.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct sources sources = {arena};
    struct diagnostics diags = {arena, &sources};
    struct ir_module *module = ir_read(add_input(&sources, data, size), &diags);
    expect_explanation(&diags, module);
    if (module && ir_verify(module, &diags))
        ir_print(&(struct text){arena}, module);
    ir_module_free(module);
    arena_free(arena);
    return 0;
}
