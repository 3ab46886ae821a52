/* The little that the GPU programs need of a test framework, since a GPU host may have none. Each case runs
 * in a child of its own, which starts the driver afresh. */
#ifndef CHECK_H
#define CHECK_H

#include "support/entries.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct gpu_case {
    const char *name;
    void (*run)(void);
};

#define CASE(name)  \
    {               \
#name, name \
    }

/* Without a GPU it says so and returns ctest's code for a skip, or fails under CUKILN_REQUIRE_GPU=1. */
int run_cases(const struct gpu_case *cases, size_t count);

/* Runs `run` in a forked child, and gives its exit status. */
int in_child(void (*run)(void));

/* The driver's entry points, for a case to call around the loader. */
extern struct ck_driver core;
extern struct ck_device_driver more;
extern struct ck_check_driver checks;
extern struct test_driver {
    TEST_ENTRIES(CK_DECLARE_ENTRY)
} extra;

/* Makes a green context of all of device 0's multiprocessors, and a stream of it. False, after saying that
 * the case is skipped, if the driver is too old. */
bool make_green_stream(struct CUctx_st **context, struct CUstream_st **stream);

#define EQUAL(got, expected) check_equal((long long)(got), (long long)(expected), #got, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, 0)
void check_equal(long long got, long long expected, const char *text, const char *file, int line);

#endif
