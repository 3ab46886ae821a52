/* What the tests of the readers share. */
#ifndef SYNTAX_CHECK_H
#define SYNTAX_CHECK_H

#include "support/arena.h"

#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define CASE(name) static void name(void **state __attribute__((unused)))

static struct ck_arena arena;

static int free_arena(void **state)
{
    (void)state;
    ck_arena_free(&arena);
    return 0;
}

#endif
