#include "gpu/check.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    SKIPPED = 77
};

struct ck_driver core;
struct ck_device_driver more;
struct test_driver extra;

void check_equal(long long got, long long expected, const char *text, const char *file, int line)
{
    if (got == expected)
        return;
    printf("%s:%d: %s gave %lld, not %lld (last message: %s)\n", file, line, text, got, expected,
           cukiln_error_message());
    fflush(stdout);
    _exit(1);
}

int in_child(void (*run)(void))
{
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        run();
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void name_the_device(void)
{
    struct ck_device device;
    if (ck_driver_open(&core) != CUKILN_OK || ck_device_by_ordinal(&core, 0, &device) != CUKILN_OK) {
        printf("no GPU: %s\n", cukiln_error_message());
        exit(1);
    }
    printf("%s, driver %s\n", device.label, core.path);
}

static const struct gpu_case *current;

static void run_current(void)
{
#define FIND_CORE(name, ...) OK(cukiln_driver_symbol(#name, &core.name));
#define FIND_MORE(name, ...) OK(cukiln_driver_symbol(#name, &more.name));
#define FIND_EXTRA(name, ...) OK(cukiln_driver_symbol(#name, &extra.name));
    CK_DRIVER_ENTRIES(FIND_CORE)
    CK_DEVICE_ENTRIES(FIND_MORE)
    TEST_ENTRIES(FIND_EXTRA)
    current->run();
}

int run_cases(const struct gpu_case *cases, size_t count)
{
    const char *required = getenv("CUKILN_REQUIRE_GPU");
    if (in_child(name_the_device) != 0) {
        const bool fail = required && strcmp(required, "1") == 0;
        puts(fail ? "FAILED, since CUKILN_REQUIRE_GPU=1" : "SKIPPED: no case ran");
        return fail ? 1 : SKIPPED;
    }
    int failed = 0;
    for (current = cases; current < cases + count; current++) {
        const int status = in_child(run_current);
        printf("%s %s\n", status ? "FAILED" : "passed", current->name);
        failed += status != 0;
    }
    return failed > 0;
}
