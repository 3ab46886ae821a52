/* What the loader's suites share. Each test starts with a new fake driver and no variables, and must leave
 * nothing alive in the driver. */
#ifndef HARNESS_H
#define HARNESS_H

#include "fake/fake.h"
#include "support/entries.h"
#include "support/fixture.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define USUAL "75 75:75 80 80:80 80:86 90 90:90 90:120"

extern struct ck_arena arena;
extern struct fixture fixture;
extern cukiln_runtime *runtime; /* closed after each test */

int set_up(void **state);
int tear_down(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* Makes the table "demo" of the area "gemm", with these artifacts, and the area "vector" with the usual. */
void make_table(const char *artifacts);

/* Closes any runtime, gives the fake these devices, and opens the fixture's table. */
cukiln_status open_on(const char *sms, cukiln_options options);

/* Looks up gemm's saxpy, and gives what the fake says of it, or the name of the failure. */
const char *saxpy(void);

struct CUctx_st *current_context(void);

/* Checks a failure's status, and that its message holds each of the texts. */
#define assert_fails(call, status, ...) \
    check_failure(call, status, (const char *[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)
#define assert_ok(call) check_failure(call, CUKILN_OK, (const char *[]){NULL}, __FILE__, __LINE__)
#define DEFAULTS ((cukiln_options){0})
#define CASE(name) static void name(void **state __attribute__((unused)))
#define assert_holds(text, part) check_holds(text, part, __FILE__, __LINE__)
void check_failure(cukiln_status got, cukiln_status expected, const char *const *texts, const char *file,
                   int line);
void check_holds(const char *text, const char *part, const char *file, int line);

#endif
