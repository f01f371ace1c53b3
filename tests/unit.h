/* cmocka, with the headers that it expects before it. */
#pragma once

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
