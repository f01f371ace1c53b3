#include "ir/regalloc/colouring.h"
#include "ir/text.h"
#include "tests/unit.h"

/* The two phis swap their values on every round. */
static const char swap[] = "kernel &k\n"
                           "b0:\n %t:i32 = special.thread_id\n jump b1\n"
                           "b1:\n %a:i32 = phi %t b0, %b b1\n %b:i32 = phi 1:i32 b0, %a b1\n"
                           " %c:i1 = icmp.ult %a, %t\n branch %c b1 b2\n"
                           "b2:\n store.shared %a, %b align=4\n return\n";

static void colours_are_few_and_the_checker_notices_a_clash(void **state)
{
    (void)state;
    struct arena *arena = arena_new();
    struct sources sources = {arena};
    struct diagnostics diags = {arena, &sources};
    struct ir_module *module = ir_read(sources_add(&sources, "swap", swap, strlen(swap)), &diags);
    struct ir_colouring colouring = ir_colour(arena, module->kernel);
    assert_int_equal(colouring.register_count, 4);
    assert_true(ir_check_colouring(module->kernel, &colouring, &diags));

    const struct ir_value *t = module->kernel->entry->first,
                          *a = module->kernel->entry->next->first;
    colouring.registers[a->id] = colouring.registers[t->id];
    assert_false(ir_check_colouring(module->kernel, &colouring, &diags));
    ir_module_free(module);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colours_are_few_and_the_checker_notices_a_clash)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
