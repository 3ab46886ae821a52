#include "gpu/check.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    SKIPPED = 77
};

struct ck_driver core;
struct ck_device_driver more;
struct ck_check_driver checks;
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

bool make_green_stream(struct CUctx_st **context, struct CUstream_st **stream)
{
    struct green_driver {
        TEST_GREEN_ENTRIES(CK_DECLARE_ENTRY)
    } driver;
#define ENTRY(name, ...) {#name, offsetof(struct green_driver, name)},
    static const struct ck_entry entries[] = {TEST_GREEN_ENTRIES(ENTRY)};
    if (ck_find_entries(entries, CK_COUNT(entries), &driver) != CUKILN_OK) {
        printf("skipped green contexts: %s\n", cukiln_error_message());
        return false;
    }
    uint64_t room[64] = {0};
    struct CUdevResource_st *resource = (struct CUdevResource_st *)room;
    struct CUdevResourceDesc_st *description;
    struct CUgreenCtx_st *green;
    OK(driver.cuDeviceGetDevResource(0, resource, 1));
    OK(driver.cuDevResourceGenerateDesc(&description, resource, 1));
    OK(driver.cuGreenCtxCreate(&green, description, 0, 1));
    OK(driver.cuCtxFromGreenCtx(context, green));
    OK(driver.cuGreenCtxStreamCreate(stream, green, 1, 0));
    return true;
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
#define FIND_CHECKS(name, ...) OK(cukiln_driver_symbol(#name, &checks.name));
#define FIND_EXTRA(name, ...) OK(cukiln_driver_symbol(#name, &extra.name));
    CK_DRIVER_ENTRIES(FIND_CORE)
    CK_DEVICE_ENTRIES(FIND_MORE)
    CK_OLDER_DEVICE_ENTRIES(FIND_MORE)
    CK_CHECK_ENTRIES(FIND_CHECKS)
    CK_OLDER_CHECK_ENTRIES(FIND_CHECKS)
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
