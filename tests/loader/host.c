/* Events, pinned memory, fills and copies; and what captures and green contexts ask of every helper. */
#include "loader/harness.h"

static const cukiln_launch_config one = {.grid = {1, 1, 1}, .block = {1, 1, 1}};

CASE(events_time_and_order_work)
{
    struct CUevent_st *start;
    struct CUevent_st *end;
    struct CUevent_st *untimed;
    float milliseconds;
    bool done = false;
    assert_ok(open_on("90,90", DEFAULTS));
    assert_ok(cukiln_event_create(runtime, &start));
    assert_ok(cukiln_event_create(runtime, &end));
    assert_ok(cukiln_event_create_untimed(runtime, &untimed));
    assert_ok(cukiln_event_record(runtime, NULL, start));
    assert_fails(cukiln_event_elapsed(runtime, start, end, &milliseconds), CUKILN_ERROR_INVALID_ARGUMENT,
                 "recorded");
    assert_ok(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "none"), &one));
    assert_ok(cukiln_event_record(runtime, NULL, end));
    assert_ok(cukiln_event_record(runtime, NULL, untimed));
    assert_ok(cukiln_event_query(runtime, end, &done));
    assert_ok(cukiln_event_elapsed(runtime, start, end, &milliseconds));
    assert_true(done && milliseconds > 0);
    assert_fails(cukiln_event_elapsed(runtime, start, untimed, &milliseconds), CUKILN_ERROR_INVALID_ARGUMENT,
                 "timed");

    cukiln_runtime *second;
    assert_ok(
        cukiln_open(&fixture.table, &(cukiln_options){.size = sizeof(cukiln_options), .device = 1}, &second));
    assert_ok(cukiln_stream_wait(second, NULL, end));
    assert_fails(cukiln_event_record(second, NULL, end), CUKILN_ERROR_WRONG_DEVICE, "device 1");
    cukiln_close(second);

    const cukiln_status statuses[] = {
        cukiln_event_create(runtime, NULL),
        cukiln_event_record(runtime, NULL, NULL),
        cukiln_stream_wait(runtime, NULL, NULL),
        cukiln_event_synchronize(runtime, NULL),
        cukiln_event_query(runtime, end, NULL),
        cukiln_event_elapsed(runtime, start, end, NULL),
        cukiln_pinned_alloc(runtime, 1, NULL),
        cukiln_event_synchronize(NULL, end),
        cukiln_kernel_query(runtime, kernel_of(&fixture, 0, "none"), NULL),
    };
    for (size_t i = 0; i < CK_COUNT(statuses); i++)
        assert_int_equal(statuses[i], CUKILN_ERROR_INVALID_ARGUMENT);
    assert_ok(cukiln_event_destroy(runtime, start));
    assert_ok(cukiln_event_destroy(runtime, end));
    assert_ok(cukiln_event_destroy(runtime, untimed));
    assert_ok(cukiln_event_destroy(runtime, NULL));
}

CASE(fills_and_copies_touch_only_their_ranges)
{
    cukiln_buffer buffer;
    void *pinned;
    assert_ok(open_on("90", DEFAULTS));
    assert_ok(cukiln_pinned_alloc(runtime, 0, &pinned));
    assert_null(pinned);
    assert_fails(cukiln_pinned_alloc(runtime, (size_t)1 << 40, &pinned), CUKILN_ERROR_OUT_OF_MEMORY, "pin");
    assert_ok(cukiln_pinned_alloc(runtime, 48, &pinned));
    assert_ok(cukiln_alloc(runtime, NULL, 48, &buffer));
    assert_ok(cukiln_fill(runtime, NULL, &buffer, 0, 48, ".", 1));
    assert_ok(cukiln_fill(runtime, NULL, &buffer, 2, 4, "ab", 2));
    assert_ok(cukiln_fill(runtime, NULL, &buffer, 8, 4, "cdef", 4));
    assert_ok(cukiln_fill(runtime, NULL, &buffer, 16, 16, "12345678", 8));
    assert_ok(cukiln_fill(runtime, NULL, &buffer, 32, 8, "samesame", 8));
    assert_ok(cukiln_copy_on_device(runtime, NULL, &buffer, 43, &buffer, 8, 4));
    assert_ok(cukiln_copy_on_device(runtime, NULL, &buffer, 12, &buffer, 10, 2));
    assert_ok(cukiln_copy_to_host_async(runtime, NULL, &buffer, 0, pinned, 48));
    assert_int_equal(fake_counts().waits, 0);
    assert_memory_equal(pinned, "..abab..cdefef..1234567812345678samesame...cdef.", 48);

    const cukiln_status invalid = CUKILN_ERROR_INVALID_ARGUMENT;
    assert_fails(cukiln_fill(runtime, NULL, &buffer, 0, 6, "abc", 3), invalid, "not 3");
    assert_fails(cukiln_fill(runtime, NULL, &buffer, 2, 4, "abcd", 4), invalid, "aligned");
    assert_fails(cukiln_fill(runtime, NULL, &buffer, 0, 6, "abcd", 4), invalid, "whole number");
    assert_fails(cukiln_fill(runtime, NULL, &buffer, 44, 8, "abcd", 4), invalid, "overrun");
    assert_fails(cukiln_fill(runtime, NULL, &buffer, 0, 4, NULL, 4), invalid, "NULL");
    assert_fails(cukiln_copy_on_device(runtime, NULL, &buffer, 0, &buffer, 3, 4), invalid, "overlap");
    assert_fails(cukiln_copy_on_device(runtime, NULL, &buffer, 3, &buffer, 0, 4), invalid, "overlap");
    assert_fails(cukiln_copy_on_device(runtime, NULL, &buffer, 0, &buffer, 45, 4), invalid, "overrun");
    assert_fails(cukiln_copy_on_device(runtime, NULL, &buffer, 45, &buffer, 0, 4), invalid, "overrun");
    assert_fails(cukiln_copy_to_host_async(runtime, NULL, &buffer, 1, pinned, 48), invalid, "overrun");
    assert_fails(cukiln_copy_to_host_async(runtime, NULL, &buffer, 0, NULL, 1), invalid, "NULL");
    assert_ok(cukiln_free(runtime, NULL, &buffer));
    assert_ok(cukiln_pinned_free(runtime, pinned));
    assert_ok(cukiln_pinned_free(runtime, NULL));
}

static void use_everything_beside(struct CUstream_st *capturing)
{
    cukiln_buffer buffer;
    cukiln_uploader *uploader;
    struct CUevent_st *event;
    void *pinned;
    cukiln_runtime *second;
    assert_ok(cukiln_open(&fixture.table,
                          &(cukiln_options){.size = sizeof(cukiln_options), .preload_all = true}, &second));
    cukiln_close(second);
    assert_ok(cukiln_pool_set_release_threshold(runtime, 1));
    assert_ok(cukiln_pool_usage(runtime, &(cukiln_pool_figures){0}));
    assert_ok(cukiln_pinned_alloc(runtime, 4, &pinned));
    assert_ok(cukiln_alloc_zeroed(runtime, NULL, 4, &buffer));
    assert_ok(cukiln_event_create(runtime, &event));
    assert_ok(cukiln_uploader_create(runtime, 1 << 16, &uploader));
    assert_ok(cukiln_upload(uploader, NULL, &(cukiln_transfer){&buffer, 0, "abc", 4}, 1));
    assert_ok(cukiln_copy_to_host(runtime, NULL, &buffer, 0, pinned, 4));
    assert_ok(cukiln_event_synchronize(runtime, event));
    assert_ok(cukiln_event_query(runtime, event, &(bool){false}));
    assert_ok(cukiln_stream_synchronize(runtime, NULL));

    const cukiln_status invalid = CUKILN_ERROR_INVALID_ARGUMENT;
    assert_fails(cukiln_stream_synchronize(runtime, capturing), invalid, "capturing");
    assert_fails(cukiln_copy_to_host(runtime, capturing, &buffer, 0, pinned, 4), invalid, "_async");
    assert_fails(cukiln_upload(uploader, capturing, NULL, 0), invalid, "capturing");
    if (!buffer.pooled)
        assert_fails(cukiln_free(runtime, capturing, &buffer), invalid, "capturing");
    cukiln_uploader_destroy(uploader);
    assert_ok(cukiln_event_destroy(runtime, event));
    assert_ok(cukiln_free(runtime, NULL, &buffer));
    assert_ok(cukiln_pinned_free(runtime, pinned));
}

CASE(a_capture_survives_every_helper)
{
    for (int pools = 0; pools < 2; pools++) {
        struct CUstream_st *stream;
        fake_reset((struct fake_config){.no_pools = !pools});
        assert_ok(open_on(NULL, DEFAULTS));
        assert_ok(cukiln_stream_create(runtime, &stream));
        assert_int_equal(cuStreamBeginCapture_v2(stream, 0), 0);
        use_everything_beside(stream);
        assert_int_equal(cuStreamEndCapture(stream, &(struct CUgraph_st *){NULL}), 0);
        unsigned mode = 0;
        cuThreadExchangeStreamCaptureMode(&mode);
        assert_int_equal(mode, 0);
        assert_ok(cukiln_stream_destroy(runtime, stream));
        cukiln_close(runtime);
        runtime = NULL;
    }
}

static struct CUstream_st *green_stream(int device, struct CUctx_st **context)
{
    struct CUgreenCtx_st *green;
    struct CUstream_st *stream;
    struct CUdevResourceDesc_st *description = ck_alloc(&arena, 1, 1); /* the fake never reads it */
    assert_int_equal(cuGreenCtxCreate(&green, description, device, 1), 0);
    assert_int_equal(cuCtxFromGreenCtx(context, green), 0);
    assert_int_equal(cuGreenCtxStreamCreate(&stream, green, 1, 0), 0);
    return stream;
}

static void use_green_streams(int driver_version)
{
    struct CUctx_st *green;
    struct CUctx_st *elsewhere;
    struct CUstream_st *plain;
    cukiln_buffer buffer;
    cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {2048, 1, 1}};
    fake_reset((struct fake_config){.sms = "90,90", .version = driver_version});
    assert_ok(open_on(NULL, DEFAULTS));
    config.stream = green_stream(0, &green);
    assert_ok(cukiln_alloc(runtime, config.stream, 4, &buffer));
    assert_ok(cukiln_free(runtime, config.stream, &buffer));
    assert_ok(cukiln_stream_synchronize(runtime, config.stream));
    assert_fails(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "none"), &config), CUKILN_ERROR_DRIVER,
                 "2048 threads");
    struct CUstream_st *foreign = green_stream(1, &elsewhere);
    assert_fails(cukiln_stream_check(runtime, foreign), CUKILN_ERROR_WRONG_DEVICE, "device 0", "device 1");

    cukiln_runtime *borrower;
    assert_ok(cukiln_stream_create(runtime, &plain));
    assert_ok(cukiln_open(&fixture.table, &(cukiln_options){.size = sizeof(cukiln_options), .context = green},
                          &borrower));
    assert_ok(cukiln_stream_destroy(borrower, plain));
    assert_ok(cukiln_stream_destroy(borrower, config.stream));
    cukiln_close(borrower);
    cuStreamDestroy_v2(foreign);
}

CASE(a_green_contexts_stream_is_of_its_primary_context)
{
    use_green_streams(13000);
}

CASE(that_holds_on_a_driver_of_cuda_12)
{
    use_green_streams(12090);
}

CASE(another_context_on_the_same_device_is_called_that)
{
    struct CUctx_st *other;
    struct CUstream_st *stream;
    assert_ok(open_on("90", DEFAULTS));
    assert_int_equal(cuCtxCreate_v2(&other, 0, 0), 0);
    assert_int_equal(cuStreamCreate(&stream, 1), 0);
    assert_fails(cukiln_stream_synchronize(runtime, stream), CUKILN_ERROR_WRONG_DEVICE, "own device 0",
                 "options.context");
    assert_fails(cukiln_fill(runtime, NULL, &(cukiln_buffer){.context = other}, 0, 0, "", 1),
                 CUKILN_ERROR_WRONG_DEVICE, "own device 0");
    cuStreamDestroy_v2(stream);
}

CASE(the_drivers_short_variables_act_as_their_ptx_forms)
{
    setenv("CUDA_FORCE_JIT", "1", 1);
    assert_ok(open_on("90", DEFAULTS));
    assert_holds(saxpy(), "JIT");
    setenv("CUDA_DISABLE_JIT", "1", 1);
    assert_fails(open_on("90", DEFAULTS), CUKILN_ERROR_ENVIRONMENT, "both forced and forbidden");
    setenv("CUDA_FORCE_PTX_JIT", "0", 1);
    assert_ok(open_on("90", DEFAULTS));
    assert_holds(saxpy(), "sm_90");
    assert_ok(open_on("100", DEFAULTS));
    assert_fails(cukiln_resolve(runtime, area_of(&fixture, 0), &(cukiln_identity){0}),
                 CUKILN_ERROR_JIT_FORBIDDEN, "JIT");
    setenv("CUDA_DISABLE_PTX_JIT", "", 1);
    assert_ok(open_on("100", DEFAULTS));
    assert_holds(saxpy(), "JIT");
}

CASE(a_long_fill_of_eight_bytes_ends_where_it_should)
{
    enum {
        BYTES = 100008
    };
    cukiln_buffer buffer;
    char *back = ck_alloc(&arena, BYTES, 1);
    assert_ok(open_on("90", DEFAULTS));
    assert_ok(cukiln_alloc_zeroed(runtime, NULL, BYTES, &buffer));
    assert_ok(cukiln_fill(runtime, NULL, &buffer, 8, BYTES - 16, "12345678", 8));
    assert_ok(cukiln_copy_to_host(runtime, NULL, &buffer, 0, back, BYTES));
    for (size_t at = 0; at < BYTES; at += 8)
        assert_memory_equal(back + at, at == 0 || at == BYTES - 8 ? (const char[8]){0} : "12345678", 8);
    assert_ok(cukiln_free(runtime, NULL, &buffer));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(events_time_and_order_work),
        TEST(fills_and_copies_touch_only_their_ranges),
        TEST(a_capture_survives_every_helper),
        TEST(a_green_contexts_stream_is_of_its_primary_context),
        TEST(that_holds_on_a_driver_of_cuda_12),
        TEST(another_context_on_the_same_device_is_called_that),
        TEST(the_drivers_short_variables_act_as_their_ptx_forms),
        TEST(a_long_fill_of_eight_bytes_ends_where_it_should),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
