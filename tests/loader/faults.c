/* Fails each allocation and each driver call of the loader in turn. The linker sends the allocations here. */
#include "loader/harness.h"

#include "support/file.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int allocations;
static atomic_int failing_allocation;
static atomic_int live;

static bool refused(void)
{
    return ++allocations == failing_allocation;
}

static void *counted(void *memory)
{
    live += memory != NULL;
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void __real_free(void *memory);
void *__real_ZSTD_createDCtx(void);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

void *__wrap_malloc(size_t size)
{
    return refused() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return refused() ? NULL : counted(__real_calloc(count, size));
}

void __wrap_free(void *memory)
{
    live -= memory != NULL;
    __real_free(memory);
}

void *__wrap_ZSTD_createDCtx(void)
{
    return refused() ? NULL : __real_ZSTD_createDCtx();
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return refused() ? 1 : __real_pthread_create(thread, attributes, run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int failures;

/* A call may fail once, with a message. Since only one fault is injected, it must then succeed. */
#define SURVIVE(call)                                     \
    do {                                                  \
        cukiln_fail(CUKILN_OK, "%s", "");                 \
        if ((call) != CUKILN_OK) {                        \
            failures++;                                   \
            assert_true(*cukiln_error_message() != '\0'); \
            assert_ok(call);                              \
        }                                                 \
    } while (0)

static void use_kernels(void)
{
    const int value = 0;
    cukiln_argument arguments[70];
    for (size_t i = 0; i < CK_COUNT(arguments); i++)
        arguments[i] = (cukiln_argument){&value, sizeof value};
    const cukiln_launch_config config = {{16, 1, 1}, {1, 1, 1}, {16, 1, 1}, .shared_bytes = 90000};
    cukiln_identity identity;
    SURVIVE(open_on(NULL,
                    (cukiln_options){.preload = (cukiln_area[]){area_of(&fixture, 1)}, .preload_count = 1}));
    SURVIVE(cukiln_resolve(runtime, area_of(&fixture, 0), &identity));
    SURVIVE(cukiln_load(runtime, &identity));
    SURVIVE(cukiln_launch(runtime, kernel_of(&fixture, 0, "wide"), &config, arguments, CK_COUNT(arguments)));
    SURVIVE(cukiln_block_size(runtime, kernel_of(&fixture, 0, "none"), 0, &(uint32_t){0}, NULL));
    SURVIVE(cukiln_global(runtime, area_of(&fixture, 0), "counter", &(uint64_t){0}, NULL));
    SURVIVE(cukiln_function_named(runtime, "gemm", "ns::lone", &(struct CUfunc_st *){NULL}));
}

static void use_the_host_side(struct CUstream_st *stream, const cukiln_buffer *buffer)
{
    struct CUevent_st *event;
    void *pinned;
    SURVIVE(cukiln_kernel_query(runtime, kernel_of(&fixture, 0, "none"), &(cukiln_kernel_info){0}));
    SURVIVE(cukiln_event_create(runtime, &event));
    SURVIVE(cukiln_pinned_alloc(runtime, 2, &pinned));
    SURVIVE(cukiln_fill(runtime, stream, buffer, 0, 2, "xy", 2));
    SURVIVE(cukiln_copy_on_device(runtime, stream, buffer, 2, buffer, 0, 2));
    SURVIVE(cukiln_copy_to_host_async(runtime, stream, buffer, 2, pinned, 2));
    SURVIVE(cukiln_event_record(runtime, stream, event));
    SURVIVE(cukiln_stream_wait(runtime, NULL, event));
    SURVIVE(cukiln_event_query(runtime, event, &(bool){false}));
    SURVIVE(cukiln_event_elapsed(runtime, event, event, &(float){0}));
    assert_memory_equal(pinned, "xy", 2);
    SURVIVE(cukiln_pinned_free(runtime, pinned));
    SURVIVE(cukiln_event_destroy(runtime, event));
}

/* Returns the number of driver calls before the closing began, whose failures no caller could act on. */
static int use_everything(void)
{
    struct CUstream_st *stream;
    cukiln_buffer buffer;
    cukiln_uploader *uploader;
    char text[4];
    use_kernels();
    SURVIVE(cukiln_device_query(0, &(cukiln_device_info){0}));
    SURVIVE(cukiln_stream_create(runtime, &stream));
    SURVIVE(cukiln_alloc_zeroed(runtime, stream, 4, &buffer));
    SURVIVE(cukiln_uploader_create(runtime, 1 << 16, &uploader));
    SURVIVE(cukiln_upload(uploader, stream, &(cukiln_transfer){&buffer, 0, "abc", 4}, 1));
    SURVIVE(cukiln_copy_to_host(runtime, stream, &buffer, 0, text, 4));
    assert_string_equal(text, "abc");
    use_the_host_side(stream, &buffer);
    SURVIVE(cukiln_pool_usage(runtime, &(cukiln_pool_figures){0}));
    SURVIVE(cukiln_free(runtime, stream, &buffer));
    SURVIVE(cukiln_stream_destroy(runtime, stream));
    const int calls = fake_counts().calls;
    cukiln_uploader_destroy(uploader);
    cukiln_close(runtime);
    runtime = NULL;
    return calls;
}

static void assert_nothing_leaked(int live_before)
{
    const struct fake_counts counts = fake_counts();
    assert_int_equal(live, live_before);
    assert_int_equal(counts.modules + counts.retains + counts.allocations + counts.streams + counts.dead_uses,
                     0);
}

CASE(each_allocation_fails_in_turn)
{
    const int live_before = live;
    setenv("CUKILN_LOG_FILE", "/dev/null", 1);
    failures = 0;
    allocations = 0;
    use_everything();
    const int total = allocations;
    for (failing_allocation = 1; failing_allocation <= total; failing_allocation++) {
        allocations = 0;
        use_everything();
        assert_nothing_leaked(live_before);
    }
    failing_allocation = 0;
    assert_true(failures >= 12);
}

static void use_file(const char *path)
{
    allocations = 0;
    SURVIVE(cukiln_open_file(&fixture.table, path, NULL, &runtime));
    SURVIVE(cukiln_module(runtime, area_of(&fixture, 0), &(struct CUmod_st *){NULL}));
    cukiln_close(runtime);
    runtime = NULL;
}

CASE(each_allocation_for_a_table_file_fails_in_turn)
{
    fixture = make_fixture(&arena, "demo", (struct sketch[]){{.name = "gemm", USUAL}, {0}});
    const char *path = ck_format(&arena, "/tmp/cukiln-table-%d", getpid());
    assert_true(ck_replace_file(&arena, path, (struct ck_bytes){fixture.packed->data, fixture.packed->size}));
    const int live_before = live;
    failures = 0;
    use_file(path);
    const int total = allocations;
    for (failing_allocation = 1; failing_allocation <= total; failing_allocation++) {
        use_file(path);
        assert_nothing_leaked(live_before);
    }
    failing_allocation = 0;
    unlink(path);
    assert_int_equal(failures, total);
}

CASE(each_driver_call_fails_in_turn)
{
    const int live_before = live;
    const int before_closing = use_everything();
    const int total = fake_counts().calls;
    failures = 0;
    for (int call = 1; call <= total; call++) {
        fake_reset((struct fake_config){0});
        fake_fail_call(call);
        use_everything();
        assert_int_equal(live, live_before);
        if (call <= before_closing)
            assert_nothing_leaked(live_before);
    }
    assert_true(failures > before_closing / 2);
    fake_reset((struct fake_config){0});
}

CASE(a_thousand_cycles_leave_nothing_and_no_image_is_kept)
{
    const int live_before = live;
    for (int i = 0; i < 1000; i++) {
        assert_ok(open_on(NULL, (cukiln_options){.preload_all = i % 2}));
        const int index = i % 2 ? 0 : 1; /* which the first use unpacks, and keeps */
        const int opened = live;
        assert_holds(saxpy(), "sm_90");
        assert_int_equal(live, opened + index);
        const int warm = allocations;
        saxpy();
        assert_int_equal(allocations, warm);
    }
    cukiln_close(runtime);
    runtime = NULL;
    assert_nothing_leaked(live_before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_allocation_fails_in_turn),
        TEST(each_allocation_for_a_table_file_fails_in_turn),
        TEST(each_driver_call_fails_in_turn),
        TEST(a_thousand_cycles_leave_nothing_and_no_image_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
