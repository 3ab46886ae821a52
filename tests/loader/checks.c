/* What a launch does under CUKILN_CHECK=1 or options.check_launches. */
#include "loader/harness.h"

#include <stdio.h>
#include <unistd.h>

static cukiln_launch_config config;
static struct ck_text logged;
static cukiln_buffer buffer;

static void keep_line(void *user, const char *line)
{
    if (ck_starts_with(line, "kernel "))
        ck_print(user, "%s\n", line);
}

static void start(struct fake_config driver, cukiln_options options)
{
    const char *text = ".entry _Z5scalemPKfPf(.param .u64 n, .param .u64 x, .param .u64 y) {}\n"
                       ".entry untyped(.param .u64 x) {}\n"
                       ".entry faulty() { trap; }\n";
    fixture = make_fixture(&arena, "demo",
                           (struct sketch[]){{.name = "k", "90", .text = text, .typed = true}, {0}});
    fake_reset(driver);
    logged = ck_text(&arena);
    ck_print(&logged, "%s", "");
    options.log_user = &logged;
    assert_ok(open_on(NULL, options));
    config = (cukiln_launch_config){.grid = {1, 1, 1}, .block = {1, 1, 1}};
    assert_ok(cukiln_alloc(runtime, NULL, 1000, &buffer));
}

#define ONE_DEVICE ((struct fake_config){0})
#define CHECKING ((cukiln_options){.check_launches = true, .log = keep_line})

static int finish(void **state)
{
    cuMemFree_v2(buffer.address);
    if (config.stream)
        cuStreamDestroy_v2(config.stream);
    fake_clear_fault(0);
    return tear_down(state);
}

static cukiln_status scale(uint64_t y)
{
    const uint64_t count = 250;
    return CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "_Z5scalemPKfPf"), &config, count, buffer.address,
                         y);
}

CASE(off_a_launch_asks_the_driver_nothing_more)
{
    setenv("CUKILN_CHECK", "1", 1);
    start(ONE_DEVICE, (cukiln_options){.ignore_environment = true, .log = keep_line});
    assert_ok(scale(1000));
    const int calls = fake_counts().calls;
    assert_ok(scale(1000));
    assert_int_equal(fake_counts().calls, calls + 2); /* which context is current, and the launch */
    assert_string_equal(logged.data, "");
}

CASE(a_pointer_that_the_device_cannot_reach_is_refused)
{
    cukiln_runtime *second;
    cukiln_buffer remote;
    setenv("CUKILN_CHECK", "1", 1);
    start((struct fake_config){.sms = "90,90"}, DEFAULTS);
    assert_fails(scale(1000), CUKILN_ERROR_UNREACHABLE, "\"scale(", "parameter 3 (float*)",
                 "1000 is too small");
    assert_fails(scale((uintptr_t)&remote), CUKILN_ERROR_UNREACHABLE, "device 0", "ordinary host memory");
    assert_fails(scale(buffer.address + 1001), CUKILN_ERROR_UNREACHABLE, "outside");
    assert_ok(
        cukiln_open(&fixture.table, &(cukiln_options){.size = sizeof(cukiln_options), .device = 1}, &second));
    assert_ok(cukiln_alloc(second, NULL, 4, &remote));
    const uint64_t address = remote.address;
    assert_fails(scale(address), CUKILN_ERROR_UNREACHABLE, "memory of device 1", "peer access");
    assert_ok(cukiln_free(second, NULL, &remote));
    assert_fails(scale(address), CUKILN_ERROR_UNREACHABLE, "freed");
    cukiln_close(second);
    assert_int_equal(fake_counts().launches, 0);

    setenv("CUKILN_CHECK", "yes", 1);
    assert_fails(cukiln_open(&fixture.table, NULL, &second), CUKILN_ERROR_ENVIRONMENT, "CUKILN_CHECK=yes");
}

CASE(every_pointer_that_it_can_reach_passes)
{
    unsigned long long managed;
    void *pinned;
    start(ONE_DEVICE, CHECKING);
    assert_ok(cukiln_pinned_alloc(runtime, 4, &pinned));
    assert_int_equal(cuMemAllocManaged(&managed, 4, 1), 0);
    assert_ok(scale(0));
    assert_ok(scale(buffer.address + 999));
    assert_ok(scale((uintptr_t)pinned));
    assert_ok(scale(managed));
    assert_string_equal(logged.data, "");
    assert_ok(scale(buffer.address + 1000));
    assert_holds(logged.data, "parameter 3 points just past the end");
    assert_ok(cukiln_pinned_free(runtime, pinned));
    cuMemFree_v2(managed);
}

CASE(a_device_that_reaches_host_memory_takes_it)
{
    start((struct fake_config){.pageable_access = true}, CHECKING);
    assert_ok(scale((uintptr_t)&config));
    assert_fails(scale(1000), CUKILN_ERROR_UNREACHABLE, "too small");
}

CASE(once_a_kernel_has_called_malloc_only_host_memory_is_refused)
{
    const uint64_t unreadable = UINT64_C(1) << 62;
    start((struct fake_config){.heap_in_use = true}, CHECKING);
    assert_ok(scale(unreadable));
    assert_holds(logged.data, "parameter 3 is in no allocation that the driver knows");
    assert_fails(scale((uintptr_t)&config), CUKILN_ERROR_UNREACHABLE, "ordinary host memory");
}

CASE(a_fault_is_blamed_on_its_own_launch)
{
    start(ONE_DEVICE, CHECKING);
    assert_fails(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "faulty"), &config), CUKILN_ERROR_DRIVER,
                 "\"faulty\"", "failed as it ran", "719");
}

CASE(an_earlier_fault_is_not)
{
    struct CUfunc_st *faulty;
    start(ONE_DEVICE, CHECKING);
    assert_ok(cukiln_function(runtime, kernel_of(&fixture, 0, "faulty"), &faulty));
    assert_int_equal(cuLaunchKernel(faulty, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL), 0);
    assert_fails(scale(0), CUKILN_ERROR_DRIVER, "not launched, since earlier work failed");
    assert_int_equal(fake_counts().launches, 1);
}

CASE(a_capture_is_checked_and_not_waited_for)
{
    cukiln_buffer captured;
    start(ONE_DEVICE, CHECKING);
    assert_ok(cukiln_stream_create(runtime, &config.stream));
    struct CUstream_st *stream = config.stream;
    assert_int_equal(cuStreamBeginCapture_v2(stream, 0), 0);
    assert_fails(scale((uintptr_t)&captured), CUKILN_ERROR_UNREACHABLE, "another graph");
    assert_ok(cukiln_alloc(runtime, stream, 64, &captured));
    assert_ok(scale(captured.address + 8));
    assert_fails(scale(captured.address + 65), CUKILN_ERROR_UNREACHABLE, "outside");
    assert_int_equal(fake_counts().waits, 0);
    config.stream = NULL;
    assert_ok(scale(0));
    assert_int_equal(fake_counts().waits, 2);
    config.stream = stream;
    assert_int_equal(cuStreamEndCapture(stream, &(struct CUgraph_st *){NULL}), 0);
}

CASE(each_warning_comes_once_a_kernel)
{
    start(ONE_DEVICE, CHECKING);
    for (int i = 0; i < 2; i++) {
        assert_ok(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "untyped"), &config, (uint64_t){1000}));
        assert_ok(scale(buffer.address + 1000));
    }
    assert_string_equal(
        logged.data, "kernel \"untyped\" of area \"k\": its pointers go unchecked, since the table does not "
                     "say which parameters they are; one of format 1 never does\n"
                     "kernel \"scale(unsigned long, float const*, float*)\" of area \"k\": parameter 3 "
                     "points just past the end of an allocation: that is right for the end of a range, and "
                     "wrong for a buffer that was freed\n");
}

CASE(with_no_log_a_warning_goes_to_standard_error)
{
    char text[400] = "";
    start(ONE_DEVICE, (cukiln_options){.check_launches = true});
    FILE *file = tmpfile();
    assert_non_null(file);
    const int saved = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    const cukiln_status status = scale(buffer.address + 1000);
    dup2(saved, STDERR_FILENO);
    close(saved);
    rewind(file);
    assert_true(status == CUKILN_OK && fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    assert_holds(text, "cukiln: kernel \"scale(");
    assert_holds(text, "just past the end");
}

#define CHECK_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CHECK_TEST(off_a_launch_asks_the_driver_nothing_more),
        CHECK_TEST(a_pointer_that_the_device_cannot_reach_is_refused),
        CHECK_TEST(every_pointer_that_it_can_reach_passes),
        CHECK_TEST(a_device_that_reaches_host_memory_takes_it),
        CHECK_TEST(once_a_kernel_has_called_malloc_only_host_memory_is_refused),
        CHECK_TEST(a_fault_is_blamed_on_its_own_launch),
        CHECK_TEST(an_earlier_fault_is_not),
        CHECK_TEST(a_capture_is_checked_and_not_waited_for),
        CHECK_TEST(each_warning_comes_once_a_kernel),
        CHECK_TEST(with_no_log_a_warning_goes_to_standard_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
