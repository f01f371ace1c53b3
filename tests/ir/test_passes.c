/* Runs each file of passes/ through the pass that it is named after. A file holds cases, each
 * starting with "; case". The result must have the text of each "; has" line and of no "; lacks".
 */
#include "codegen-amdgpu/codegen.h"
#include "ir/pipeline.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "tests/unit.h"

static void check_expectations(struct arena *arena, const char *input, const char *output)
{
    unsigned count = 0;
    for (char *rest = arena_strdup(arena, input); rest;) {
        const char *line = strsep(&rest, "\n");
        bool has = !strncmp(line, "; has ", 6), lacks = !strncmp(line, "; lacks ", 8);
        if ((has && !strstr(output, line + 6)) || (lacks && strstr(output, line + 8)))
            fail_msg("%s\nis not so in:\n%s", line, output);
        count += has || lacks;
    }
    assert_true(count > 0);
}

static void run_case(struct arena *arena, const char *pass, const char *input)
{
    struct sources sources = {arena};
    struct diagnostics diags = {arena, &sources};
    struct ir_options options = {
        codegen_find_target(strstr(input, "; wave64") ? "gfx942" : "gfx1100"), 2, .verify = true};
    struct ir_module *module = ir_read(sources_add(&sources, pass, input, strlen(input)), &diags);
    if (module && ir_verify(module, &diags))
        assert_true(ir_run_pass(module, pass, &options, &diags));
    struct text messages = {arena}, output = {arena}, again = {arena};
    diag_render_all(&messages, &diags, false);
    assert_string_equal(text_string(&messages), "");
    ir_print(&output, module);
    check_expectations(arena, input, output.data);

    struct ir_module *reread =
        ir_read(sources_add(&sources, "output", output.data, output.size), &diags);
    assert_non_null(reread);
    ir_print(&again, reread);
    assert_int_equal(again.size, output.size); /* the order of a phi's inputs may change */
    ir_module_free(reread);
    ir_module_free(module);
}

static void run_file(void **state)
{
    struct arena *arena = arena_new();
    struct bytes file =
        read_test_file(arena, arena_printf(arena, "tests/ir/passes/%s.ir", (const char *)*state));
    for (const char *start = file.data, *end; start; start = end) {
        end = strstr(start + 1, "\n; case");
        run_case(arena, *state,
                 arena_copy(arena, start, end ? (size_t)(end - start) : strlen(start)));
    }
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#define PASS(name, ...) {#name, run_file, .initial_state = (void *)#name},
#include "ir/passes.def"
#undef PASS
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
