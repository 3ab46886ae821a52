/* Drivers, devices, contexts and threads. */
#include "loader/harness.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

CASE(each_kind_of_unusable_driver_has_its_message)
{
    const struct {
        struct fake_config config;
        cukiln_status status;
        const char *text;
    } cases[] = {{{.stub = true}, CUKILN_ERROR_STUB_DRIVER, "link stub"},
                 {{.sms = ""}, CUKILN_ERROR_NO_DEVICE, "sees no GPU"},
                 {{.version = 11080}, CUKILN_ERROR_DRIVER_TOO_OLD, "11.8"}};
    for (size_t i = 0; i < CK_COUNT(cases); i++) {
        fake_reset(cases[i].config);
        assert_fails(open_on(NULL, DEFAULTS), cases[i].status, cases[i].text, CK_OS_DRIVER_LIBRARY);
    }
    assert_fails(open_on("90", (cukiln_options){.device = 1}), CUKILN_ERROR_NO_DEVICE, "no device 1");
}

#define cuMemAlloc cuMemAlloc_v2 /* as cuda.h does */

CASE(the_symbol_is_the_version_that_the_header_declares)
{
    unsigned (*allocate)(unsigned long long *, size_t);
    unsigned (*declared)(unsigned long long *, size_t);
    uint32_t version;
    assert_ok(CUKILN_DRIVER_SYMBOL(cuMemAlloc, &allocate));
    assert_ok(cukiln_driver_symbol("cuMemAlloc_v2", &declared));
    assert_true(allocate == declared);
    assert_fails(cukiln_driver_symbol("cuAbsent", &allocate), CUKILN_ERROR_NOT_FOUND, "cuAbsent");
    assert_null(allocate);
    assert_ok(cukiln_driver_start(&version));
    assert_int_equal(version, 13000);
    assert_fails(cukiln_driver_status(999, "cuMine"), CUKILN_ERROR_DRIVER, "cuMine",
                 "CUDA_ERROR_UNKNOWN (999)");
    assert_fails(cukiln_driver_status(709, "cuMine"), CUKILN_ERROR_RESET, "709");
    assert_fails(cukiln_driver_status(101, "cuMine"), CUKILN_ERROR_NO_DEVICE, "101");
}

static struct CUctx_st *context_of(cukiln_runtime *some)
{
    cukiln_runtime_info info;
    assert_ok(cukiln_info(some, &info));
    return info.context;
}

CASE(two_gpus_each_get_their_context_and_artifact)
{
    cukiln_runtime *second;
    struct CUfunc_st *function;
    assert_ok(open_on("75,90", DEFAULTS));
    assert_ok(
        cukiln_open(&fixture.table, &(cukiln_options){.size = sizeof(cukiln_options), .device = 1}, &second));
    assert_ptr_equal(current_context(), context_of(runtime));
    for (int warm = 0; warm < 2; warm++) {
        assert_ok(cukiln_function(second, kernel_of(&fixture, 0, "saxpy"), &function));
        assert_string_equal(fake_describe(function), "saxpy tier 90 sm_90 device 1");
        assert_ptr_equal(current_context(), context_of(second));
        assert_string_equal(saxpy(), "tier 75 sm_75 device 0");
        assert_ptr_equal(current_context(), context_of(runtime));
    }
    cukiln_close(second);
    assert_ptr_equal(current_context(), context_of(runtime));
}

CASE(opening_with_a_preload_leaves_the_threads_context_alone)
{
    cukiln_runtime *second;
    const cukiln_options options = {
        .size = sizeof options, .device = 1, .preload_all = true, .require_current = true};
    assert_ok(open_on("75,90", DEFAULTS));
    assert_ok(cukiln_open(&fixture.table, &options, &second));
    assert_int_equal(fake_counts().loads, 2);
    assert_ptr_equal(current_context(), context_of(runtime));
    cukiln_close(second);
}

CASE(a_warm_lookup_asks_the_driver_one_question)
{
    assert_ok(open_on("90", DEFAULTS));
    saxpy();
    const int calls = fake_counts().calls;
    saxpy();
    assert_int_equal(fake_counts().calls, calls + 1);
}

CASE(close_leaves_a_live_context_bound_and_no_dead_one)
{
    cukiln_runtime *second;
    assert_ok(open_on("90", DEFAULTS));
    assert_ok(cukiln_open(&fixture.table, NULL, &second));
    cukiln_close(second);
    assert_ptr_equal(current_context(), context_of(runtime));
    saxpy();
    cukiln_close(runtime);
    runtime = NULL;
    assert_null(current_context());
}

CASE(a_borrowed_context_is_never_released_and_require_current_never_switches)
{
    struct CUctx_st *own;
    fake_reset((struct fake_config){.sms = "75,86"});
    cuInit(0);
    cuCtxCreate_v2(&own, 0, 1);
    cuCtxSetCurrent(NULL);
    const int switches = fake_counts().switches;
    assert_ok(open_on(NULL, (cukiln_options){.context = own, .require_current = true}));
    assert_string_equal(saxpy(), "CUKILN_ERROR_NOT_CURRENT");
    assert_int_equal(fake_counts().switches, switches);
    cuCtxSetCurrent(own);
    assert_string_equal(saxpy(), "tier 80 sm_86 device 1");
    cuCtxSetCurrent(NULL);
    assert_string_equal(saxpy(), "CUKILN_ERROR_NOT_CURRENT");
    cukiln_close(runtime);
    runtime = NULL;
    assert_int_equal(cuCtxGetId(own, &(unsigned long long){0}), 0);
}

CASE(after_a_reset_calls_say_so_and_touch_no_dead_handle)
{
    struct CUctx_st *again;
    char report[2000];
    assert_ok(open_on("90", DEFAULTS));
    saxpy();
    cuDevicePrimaryCtxReset_v2(0);
    assert_string_equal(saxpy(), "CUKILN_ERROR_RESET");
    cuDevicePrimaryCtxRetain(&again, 0); /* the same pointer, alive again */
    assert_string_equal(saxpy(), "CUKILN_ERROR_RESET");
    assert_fails(cukiln_loaded(runtime, area_of(&fixture, 0), &(cukiln_identity){0}), CUKILN_ERROR_RESET,
                 "reset");
    cukiln_report(runtime, report, sizeof report);
    assert_holds(report, "was reset");
    assert_ok(open_on(NULL, DEFAULTS));
    assert_holds(saxpy(), "sm_90");
    assert_int_equal(fake_counts().dead_uses, 0);
    cukiln_close(runtime);
    runtime = NULL;
    fake_reset((struct fake_config){0});
}

static void *look_up(void *result)
{
    *(bool *)result = strcmp(saxpy(), "tier 90 sm_90 device 0") == 0 && current_context();
    return NULL;
}

CASE(racing_threads_with_no_context_load_once)
{
    pthread_t threads[32];
    bool right[32];
    fake_reset((struct fake_config){.load_microseconds = 20000});
    assert_ok(open_on(NULL, DEFAULTS));
    for (size_t i = 0; i < CK_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, look_up, &right[i]), 0);
    for (size_t i = 0; i < CK_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_true(right[i]);
    }
    assert_int_equal(fake_counts().loads, 1);
}

CASE(a_child_forked_during_a_load_waits_on_no_lock)
{
#ifdef _WIN32
    skip(); /* there is no fork */
#else
    pthread_t thread;
    bool right;
    int status;
    fake_reset((struct fake_config){.load_microseconds = 300000});
    assert_ok(open_on(NULL, DEFAULTS));
    assert_int_equal(pthread_create(&thread, NULL, look_up, &right), 0);
    usleep(50000);
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        const bool told =
            strcmp(saxpy(), "CUKILN_ERROR_FORKED") == 0 &&
            cukiln_preload(runtime, (cukiln_area[]){area_of(&fixture, 0)}, 1) == CUKILN_ERROR_FORKED &&
            open_on(NULL, DEFAULTS) == CUKILN_ERROR_FORKED;
        execl("/bin/sh", "sh", "-c", told ? "exit 0" : "exit 1",
              NULL); /* past the sanitizers' checks at exit */
    }
    waitpid(child, &status, 0);
    pthread_join(thread, NULL);
    assert_true(status == 0 && right);
#endif
}

CASE(preloading_resolves_functions_and_passes_over_other_gpus_areas)
{
    make_table("90a");
    assert_fails(
        open_on("86", (cukiln_options){.preload = (cukiln_area[]){area_of(&fixture, 0)}, .preload_count = 1}),
        CUKILN_ERROR_NO_ARTIFACT, "gemm");
    assert_ok(open_on("86", (cukiln_options){.preload_all = true}));
    const struct fake_counts before = fake_counts();
    assert_true(before.loads == 1 && before.lookups == 8);
    assert_ok(cukiln_function(runtime, kernel_of(&fixture, 1, "late"), &(struct CUfunc_st *){NULL}));
    assert_ok(cukiln_preload(runtime, (cukiln_area[]){area_of(&fixture, 1), area_of(&fixture, 1)}, 2));
    assert_true(fake_counts().loads == 1 && fake_counts().lookups == 8);

    fixture.packed[1].data[fixture.areas[1].blob->payloads[4].parts[CK_PART_MAIN].offset + 12] ^= 1;
    assert_fails(open_on("86", (cukiln_options){.preload_all = true}), CUKILN_ERROR_DAMAGED,
                 "vector.compute_80.sm_86.cubin");
}

static void *launch_many(void *failures)
{
    static atomic_uint started;
    const uint32_t self = started++;
    const cukiln_launch_config config = {
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .shared_bytes = 40000 + self * 1000};
    for (uint32_t i = 0; i < 200; i++) {
        cukiln_kernel kernel;
        *(atomic_int *)failures +=
            cukiln_kernel_named(runtime, i % 2 ? "gemm" : "vector", "late", &kernel) ||
            CUKILN_LAUNCH(runtime, kernel, &config) ||
            CUKILN_LAUNCH(runtime, kernel_of(&fixture, (i + self) % 2, "none"), &config) ||
            (i == 0 && cukiln_preload(runtime, (cukiln_area[]){area_of(&fixture, self % 2)}, 1));
    }
    return NULL;
}

CASE(sixty_four_threads_look_up_and_launch_across_areas)
{
    pthread_t threads[64];
    atomic_int failures = 0;
    assert_ok(open_on("90", DEFAULTS));
    for (size_t i = 0; i < CK_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, launch_many, &failures), 0);
    for (size_t i = 0; i < CK_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(failures, 0);
    assert_true(fake_counts().loads == 2 && fake_counts().launches == 64 * 400);
}

CASE(with_no_options_a_runtime_is_on_the_threads_device)
{
    cukiln_runtime *second;
    cukiln_device_info device;
    assert_ok(open_on("75,90", (cukiln_options){.device = 1}));
    assert_ok(cukiln_open(&fixture.table, NULL, &second));
    assert_ptr_equal(context_of(second), context_of(runtime));
    assert_ok(cukiln_device_query(CUKILN_DEVICE_CURRENT, &device));
    assert_int_equal(device.sm, 90);
    cukiln_close(second);
    assert_ok(
        open_on(NULL, (cukiln_options){.device = CUKILN_DEVICE_CURRENT})); /* the thread has no context now */
    assert_string_equal(saxpy(), "tier 75 sm_75 device 0");
}

/* Makes the call with `theirs` current, and checks that it still is. */
#define PUTS_BACK(call, expected)                    \
    do {                                             \
        assert_int_equal(call, expected);            \
        assert_ptr_equal(current_context(), theirs); \
    } while (0)

CASE(calls_other_than_lookups_put_back_the_threads_context)
{
    const cukiln_launch_config one = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    const cukiln_kernel none = kernel_of(&fixture, 0, "none");
    struct CUctx_st *theirs;
    struct CUstream_st *stream;
    struct CUevent_st *event;
    cukiln_uploader *uploader;
    cukiln_identity identity;
    cukiln_buffer buffer;
    void *pinned;
    assert_ok(open_on("90,90", (cukiln_options){.check_launches = true}));
    cuCtxSetCurrent(NULL);
    cuCtxCreate_v2(&theirs, 0, 1);
    for (int warm = 0; warm < 2; warm++)
        PUTS_BACK(CUKILN_LAUNCH(runtime, none, &one), CUKILN_OK);
    PUTS_BACK(CUKILN_LAUNCH(runtime, none, &one, (int){1}), CUKILN_ERROR_KERNEL_ARGUMENTS);
    PUTS_BACK(CUKILN_LAUNCH(runtime, (cukiln_kernel){0}, &one), CUKILN_ERROR_STALE_HANDLE);
    PUTS_BACK(cukiln_block_size(runtime, none, 0, &(uint32_t){0}, NULL), CUKILN_OK);
    PUTS_BACK(cukiln_kernel_query(runtime, none, &(cukiln_kernel_info){0}), CUKILN_OK);
    PUTS_BACK(cukiln_resolve(runtime, area_of(&fixture, 1), &identity), CUKILN_OK);
    PUTS_BACK(cukiln_load(runtime, &identity), CUKILN_OK);
    PUTS_BACK(cukiln_preload(runtime, &identity.area, 1), CUKILN_OK);

    PUTS_BACK(cukiln_stream_create(runtime, &stream), CUKILN_OK);
    PUTS_BACK(cukiln_stream_check(runtime, stream), CUKILN_OK);
    PUTS_BACK(cukiln_alloc(runtime, NULL, (size_t)1 << 40, &buffer), CUKILN_ERROR_DEVICE_MEMORY);
    PUTS_BACK(cukiln_alloc_zeroed(runtime, NULL, 8, &buffer), CUKILN_OK);
    PUTS_BACK(cukiln_pinned_alloc(runtime, 8, &pinned), CUKILN_OK);
    PUTS_BACK(cukiln_event_create(runtime, &event), CUKILN_OK);
    PUTS_BACK(cukiln_uploader_create(runtime, 1 << 16, &uploader), CUKILN_OK);
    PUTS_BACK(cukiln_upload(uploader, NULL, &(cukiln_transfer){&buffer, 0, "abc", 4}, 1), CUKILN_OK);
    PUTS_BACK(cukiln_fill(runtime, NULL, &buffer, 0, 8, "x", 1), CUKILN_OK);
    PUTS_BACK(cukiln_fill(runtime, NULL, &buffer, 0, 9, "x", 1), CUKILN_ERROR_INVALID_ARGUMENT);
    PUTS_BACK(cukiln_copy_to_device(runtime, NULL, &buffer, 0, "abc", 4), CUKILN_OK);
    PUTS_BACK(cukiln_copy_on_device(runtime, NULL, &buffer, 4, &buffer, 0, 4), CUKILN_OK);
    PUTS_BACK(cukiln_copy_to_host(runtime, NULL, &buffer, 0, pinned, 8), CUKILN_OK);
    PUTS_BACK(cukiln_copy_to_host_async(runtime, NULL, &buffer, 0, pinned, 8), CUKILN_OK);
    PUTS_BACK(cukiln_event_record(runtime, NULL, event), CUKILN_OK);
    PUTS_BACK(cukiln_stream_wait(runtime, stream, event), CUKILN_OK);
    PUTS_BACK(cukiln_event_query(runtime, event, &(bool){false}), CUKILN_OK);
    PUTS_BACK(cukiln_event_elapsed(runtime, event, event, &(float){0}), CUKILN_OK);
    PUTS_BACK(cukiln_stream_synchronize(runtime, stream), CUKILN_OK);
    PUTS_BACK(cukiln_synchronize(runtime), CUKILN_OK);
    PUTS_BACK(cukiln_device_memory(runtime, &(uint64_t){0}, &(uint64_t){0}), CUKILN_OK);
    PUTS_BACK(cukiln_pool_usage(runtime, &(cukiln_pool_figures){0}), CUKILN_OK);
    PUTS_BACK(cukiln_pool_set_release_threshold(runtime, 1), CUKILN_OK);
    cukiln_uploader_destroy(uploader);
    PUTS_BACK(cukiln_event_destroy(runtime, event), CUKILN_OK);
    PUTS_BACK(cukiln_pinned_free(runtime, pinned), CUKILN_OK);
    PUTS_BACK(cukiln_free(runtime, NULL, &buffer), CUKILN_OK);
    PUTS_BACK(cukiln_stream_destroy(runtime, stream), CUKILN_OK);
    cuCtxPopCurrent_v2(&theirs);
    assert_null(current_context());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_kind_of_unusable_driver_has_its_message),
        TEST(the_symbol_is_the_version_that_the_header_declares),
        TEST(two_gpus_each_get_their_context_and_artifact),
        TEST(opening_with_a_preload_leaves_the_threads_context_alone),
        TEST(a_warm_lookup_asks_the_driver_one_question),
        TEST(close_leaves_a_live_context_bound_and_no_dead_one),
        TEST(a_borrowed_context_is_never_released_and_require_current_never_switches),
        TEST(after_a_reset_calls_say_so_and_touch_no_dead_handle),
        TEST(racing_threads_with_no_context_load_once),
        TEST(a_child_forked_during_a_load_waits_on_no_lock),
        TEST(preloading_resolves_functions_and_passes_over_other_gpus_areas),
        TEST(sixty_four_threads_look_up_and_launch_across_areas),
        TEST(with_no_options_a_runtime_is_on_the_threads_device),
        TEST(calls_other_than_lookups_put_back_the_threads_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
