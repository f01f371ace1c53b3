#include "support/diagnostics.h"
#include "tests/unit.h"

static const char *render_error_at(struct arena *arena, const char *text, const char *culprit)
{
    struct sources sources = {arena};
    sources_add(&sources, "other.ptx", "one\ntwo\n", 8);
    const struct source_file *file = sources_add(&sources, "k.ptx", text, strlen(text));
    struct diagnostics diags = {arena, &sources};
    diag_error(&diags, file->start + (source_loc)(strstr(text, culprit) - text), "bad %d", 7);
    struct text out = {arena};
    diag_render_all(&out, &diags, false);
    return text_string(&out);
}

static void caret_follows_tabs_and_wide_characters(void **state)
{
    (void)state;
    struct arena *arena = arena_new();
    assert_string_equal(render_error_at(arena, "a\r\n\t/*\xc3\xa9*/ oops;\r\n", "oops"),
                        "k.ptx:2:9: error: bad 7\n\t/*\xc3\xa9*/ oops;\n\t      ^\n");
    arena_free(arena);
}

static void long_lines_are_cut(void **state)
{
    (void)state;
    struct arena *arena = arena_new();
    const char *line = arena_printf(arena, "%5000s%5000s", "oops", "");
    const char *rendered = render_error_at(arena, line, "oops");
    assert_contains(rendered, "k.ptx:1:4997: error: bad 7\n...");
    assert_in_range(strlen(rendered), 300, 400);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caret_follows_tabs_and_wide_characters),
        cmocka_unit_test(long_lines_are_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
