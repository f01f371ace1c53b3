/* cmocka, with the headers that it expects before it. */
#pragma once

#include "support/file.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#define assert_contains(text, part)                            \
    do {                                                       \
        const char *whole_ = (text);                           \
        if (!strstr(whole_, part))                             \
            fail_msg("expected \"%s\" in:\n%s", part, whole_); \
    } while (0)

static inline int give_arena(void **state)
{
    *state = arena_new();
    return 0;
}

static inline int take_arena(void **state)
{
    arena_free(*state);
    return 0;
}

/* A test whose `*state` is an arena. */
#define ARENA_TEST(function) cmocka_unit_test_setup_teardown(function, give_arena, take_arena)

/* Tests run in the root of the source tree. */
static inline struct bytes read_test_file(struct arena *arena, const char *path)
{
    struct bytes contents;
    assert_int_equal(file_read(arena, path, 1 << 24, &contents), 0);
    return contents;
}
