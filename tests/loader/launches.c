/* Launches, and the optional helpers of device.h. */
#include "loader/harness.h"

static const cukiln_launch_config one = {.grid = {1, 1, 1}, .block = {1, 1, 1}};

CASE(arguments_and_dimensions_reach_the_driver)
{
    const struct {
        int n;
        float a;
        uint64_t x, y;
    } given = {7, 2.5F, 11, 13};
    const cukiln_launch_config config = {.grid = {2, 3, 1}, .block = {32, 1, 1}};
    assert_ok(open_on("90", DEFAULTS));
    assert_ok(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "saxpy"), &config, given.n, (float){2.5F},
                            given.x, given.y));
    const struct fake_launch launch = fake_last_launch();
    assert_memory_equal(launch.parameters, &given, sizeof given);
    assert_true(launch.grid.y == 3 && launch.grid.z == 1 && launch.block.x == 32 && launch.block.y == 1);

    int values[70];
    cukiln_argument arguments[70];
    for (int i = 0; i < 70; i++)
        arguments[values[i] = i] = (cukiln_argument){&values[i], sizeof(int)};
    assert_ok(cukiln_launch(runtime, kernel_of(&fixture, 0, "wide"), &one, arguments, 70));
    assert_memory_equal(fake_last_launch().parameters, values, sizeof values);
}

CASE(wrong_arguments_are_refused_before_the_launch)
{
    const cukiln_kernel kernel = kernel_of(&fixture, 0, "saxpy");
    const uint64_t p = 0;
    assert_ok(open_on("90", DEFAULTS));
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &one, (int){1}, (double){2}, p, p),
                 CUKILN_ERROR_KERNEL_ARGUMENTS, "\"saxpy\"",
                 "argument 2 has 8 bytes, and its parameter has 4");
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &one, (int){1}, (float){2}, p), CUKILN_ERROR_KERNEL_ARGUMENTS,
                 "takes 4", "given 3");
    assert_fails(
        cukiln_launch(runtime, kernel_of(&fixture, 0, "_ZN2ns4loneEi"), &one, &(cukiln_argument){NULL, 4}, 1),
        CUKILN_ERROR_KERNEL_ARGUMENTS, "ns::lone(int)", "no value");
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &(cukiln_launch_config){.reserved = {1}}),
                 CUKILN_ERROR_INVALID_ARGUMENT, "zeros");
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &(cukiln_launch_config){.cluster = {.y = 2}}),
                 CUKILN_ERROR_INVALID_ARGUMENT, "cluster");
    assert_int_equal(fake_counts().launches, 0);
}

CASE(shared_memory_clusters_and_cooperation)
{
    const cukiln_kernel kernel = kernel_of(&fixture, 0, "none");
    cukiln_launch_config config = {{16, 1, 1}, {1, 1, 1}, {.x = 16}, 96 << 10, .cooperative = true};
    uint32_t threads;
    uint32_t blocks;
    assert_ok(open_on("90", DEFAULTS));
    assert_ok(CUKILN_LAUNCH(runtime, kernel, &config));
    assert_true(fake_last_launch().cooperative && fake_last_launch().cluster.x == 16 &&
                fake_last_launch().cluster.z == 1);
    config.shared_bytes = 300000;
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &config), CUKILN_ERROR_SHARED_MEMORY, "300000", "232448");
    assert_fails(cukiln_block_size(runtime, kernel, 300000, &threads, NULL), CUKILN_ERROR_SHARED_MEMORY,
                 "\"none\"");
    assert_ok(cukiln_block_size(runtime, kernel, 200000, &threads, &blocks));
    assert_true(threads == 1024 && blocks == 80);
}

CASE(any_attribute_reaches_the_driver)
{
    enum {
        CARVEOUT = 14
    };
    const cukiln_kernel kernel = kernel_of(&fixture, 0, "none");
    const struct ck_launch_attribute more[] = {{CARVEOUT, {{50}}},
                                               {CK_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {{16, 1, 1}}}};
    cukiln_launch_config config = {.grid = {16, 1, 1}, .block = {1, 1, 1}, .priority = -2};
    assert_ok(open_on("90", DEFAULTS));
    assert_ok(CUKILN_LAUNCH(runtime, kernel, &config));
    assert_int_equal(fake_last_launch().priority, -2);
    config.priority = 0;
    config.programmatic_serialization = true;
    assert_ok(CUKILN_LAUNCH(runtime, kernel, &config));
    assert_int_equal(fake_last_launch().attributes,
                     1 << CK_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);

    config.programmatic_serialization = false;
    config.attribute_count = CK_COUNT(more);
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &config), CUKILN_ERROR_INVALID_ARGUMENT, "no attributes");
    config.attributes = (const struct CUlaunchAttribute_st *)more;
    assert_ok(CUKILN_LAUNCH(runtime, kernel, &config));
    assert_true(fake_last_launch().attributes >> CARVEOUT == 1 && fake_last_launch().cluster.x == 16);
    config.attribute_count = CUKILN_MAX_LAUNCH_ATTRIBUTES + 1;
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &config), CUKILN_ERROR_INVALID_ARGUMENT, "the limit is 28");
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &(cukiln_launch_config){.reserved_end = {[19] = 1}}),
                 CUKILN_ERROR_INVALID_ARGUMENT, "zeros");
}

static void keep_launch(void *text, const char *line)
{
    if (ck_starts_with(line, "launch "))
        ck_print(text, "%s\n", line);
}

static const char *log_of_a_launch(const char *variable)
{
    static const char symbol[] = "_Z3mixafdmPf4Pair";
    const char *text = ".entry _Z3mixafdmPf4Pair(.param .u8 a, .param .f32 b, .param .f64 c, .param .u64 d,\n"
                       ".param .u64 e, .param .align 1 .b8 f[6]) {}\n";
    const cukiln_launch_config config = {{4, 2, 1}, {32, 1, 1}, {2, 0, 0}, .shared_bytes = 64};
    const struct {
        char bytes[6];
    } pair = {"abcde"};
    struct ck_text log = ck_text(&arena);
    ck_print(&log, "%s", "");
    setenv("CUKILN_LOG", variable, 1);
    cukiln_close(runtime);
    runtime = NULL;
    fixture = make_fixture(&arena, "demo",
                           (struct sketch[]){{.name = "k", "90", .text = text, .typed = true}, {0}});
    assert_ok(open_on("90", (cukiln_options){.log = keep_launch, .log_user = &log}));
    assert_ok(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, symbol), &config, (signed char){-3},
                            (float){2.5F}, (double){0.1}, (uint64_t){UINT64_MAX}, (uint64_t){0xabc0}, pair));
    return log.data;
}

CASE(launches_are_logged_with_their_arguments_if_asked)
{
    assert_string_equal(log_of_a_launch("1"), "");
    assert_string_equal(log_of_a_launch("launches"),
                        "launch k.mix(signed char, float, double, unsigned long, float*, Pair): grid 4x2x1, "
                        "block 32x1x1, cluster 2x1x1, 64 shared bytes, device 0, stream 0x0, arguments "
                        "(-3, 2.5, 0.10000000000000001, 18446744073709551615, 0xabc0, {61626364 6500})\n");
}

static void open_bounded_kernels(void)
{
    const char *text = ".entry plain() {}\n"
                       ".entry bounded()\n.maxntid 256, 1, 1\n{}\n"
                       ".entry exact()\n.reqntid 32, 4\n{}\n"
                       ".entry clustered()\n.explicitcluster\n.reqnctapercluster 16, 1, 1\n{}\n"
                       ".entry triples()\n.explicitcluster\n.reqnctapercluster 3, 1, 1\n{}\n"
                       ".entry pairs()\n.blocksareclusters\n.reqntid 128\n.reqnctapercluster 2\n{}\n";
    fixture = make_fixture(&arena, "demo", (struct sketch[]){{.name = "k", "90", .text = text}, {0}});
    assert_ok(open_on("90", DEFAULTS));
}

static cukiln_status launch_as(const char *kernel, cukiln_dim3 grid, cukiln_dim3 block)
{
    const cukiln_launch_config config = {.grid = grid, .block = block};
    return CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, kernel), &config);
}

CASE(a_refused_launch_gives_the_count_and_the_limit)
{
    open_bounded_kernels();
    assert_fails(launch_as("plain", one.grid, (cukiln_dim3){32, 32, 32}), CUKILN_ERROR_DRIVER,
                 "32768 threads, and the limit is 1024, set by the device");
    assert_fails(launch_as("bounded", one.grid, (cukiln_dim3){512, 1, 1}), CUKILN_ERROR_DRIVER,
                 "512 threads, and the limit is 256, set by the kernel's __launch_bounds__");
    assert_fails(launch_as("plain", one.grid, (cukiln_dim3){1, 1, 128}), CUKILN_ERROR_DRIVER,
                 "the block's z is 128, and the device's limit on it is 64");
    assert_fails(launch_as("plain", (cukiln_dim3){1, 70000, 1}, one.block), CUKILN_ERROR_DRIVER,
                 "the grid's y is 70000", "65535");
    assert_fails(launch_as("clustered", (cukiln_dim3){24, 1, 1}, one.block), CUKILN_ERROR_DRIVER,
                 "not a whole number of clusters of 16x1x1");
    const cukiln_launch_config pairs = {.grid = {16, 1, 1}, .block = {1, 1, 1}, .cluster = {2, 1, 1}};
    assert_fails(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "clustered"), &pairs), CUKILN_ERROR_DRIVER,
                 "is 2x1x1", "demands 16x1x1");
}

CASE(a_required_block_is_told_and_chosen)
{
    cukiln_kernel_info info;
    uint32_t threads;
    uint32_t blocks;
    open_bounded_kernels();
    assert_fails(launch_as("exact", one.grid, (cukiln_dim3){64, 1, 1}), CUKILN_ERROR_DRIVER, "64 threads",
                 ".reqntid demands exactly 32x4x1, which is 128");
    assert_ok(cukiln_block_size(runtime, kernel_of(&fixture, 0, "exact"), 0, &threads, &blocks));
    assert_true(threads == 128 && blocks == 640);
    assert_ok(cukiln_kernel_query(runtime, kernel_of(&fixture, 0, "exact"), &info));
    assert_ok(launch_as("exact", one.grid, info.required_block));
}

CASE(the_advised_grid_is_of_whole_clusters)
{
    cukiln_kernel_info info;
    uint32_t threads;
    uint32_t grid;
    open_bounded_kernels();
    assert_ok(cukiln_block_size(runtime, kernel_of(&fixture, 0, "triples"), 0, &threads, &grid));
    assert_int_equal(grid, 78); /* of the 80 blocks that fit */
    assert_ok(cukiln_block_size(runtime, kernel_of(&fixture, 0, "pairs"), 0, &threads, &grid));
    assert_int_equal(grid, 320); /* clusters, which are the 640 blocks that fit */
    assert_ok(cukiln_kernel_query(runtime, kernel_of(&fixture, 0, "pairs"), &info));
    assert_true(info.grid_counts_clusters);
}

CASE(a_kernels_own_large_cluster_launches_at_the_first_try)
{
    cukiln_launch_config config = {.grid = {32, 1, 1}, .block = {1, 1, 1}};
    cukiln_kernel_info info;
    open_bounded_kernels();
    assert_ok(cukiln_stream_create(runtime, &config.stream));
    assert_int_equal(cuStreamBeginCapture_v2(config.stream, 0), 0);
    assert_ok(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "clustered"), &config));
    assert_int_equal(cuStreamEndCapture(config.stream, &(struct CUgraph_st *){NULL}), 0);
    assert_ok(cukiln_stream_destroy(runtime, config.stream));

    assert_ok(cukiln_kernel_query(runtime, kernel_of(&fixture, 0, "clustered"), &info));
    assert_true(info.required_cluster.x == 16 && info.required_cluster.z == 1 && info.max_threads == 1024);
    assert_ok(cukiln_kernel_query(runtime, kernel_of(&fixture, 0, "bounded"), &info));
    assert_true(info.required_cluster.x == 0 && info.max_threads == 256 && info.registers == 4 &&
                info.max_dynamic_shared_bytes == 232448);
    assert_string_equal(info.name, "bounded");
}

CASE(devices_are_listed_without_a_context)
{
    int32_t count;
    cukiln_device_info info;
    fake_reset((struct fake_config){.sms = "90,87"});
    assert_ok(cukiln_device_count(&count));
    assert_ok(cukiln_device_query(1, &info));
    assert_true(count == 2 && info.sm == 87 && info.integrated && info.memory_pools &&
                info.multiprocessors == 40);
    assert_true(info.total_memory == 1 << 30 && strcmp(info.name, "Fake 1") == 0 &&
                fake_counts().retains == 0);
    assert_fails(cukiln_device_query(2, &info), CUKILN_ERROR_NO_DEVICE, "no device 2");
    fake_reset((struct fake_config){.sms = ""});
    assert_ok(cukiln_device_count(&count));
    assert_int_equal(count, 0);
}

static void use_memory(bool pools)
{
    cukiln_close(runtime);
    runtime = NULL;
    fake_reset((struct fake_config){.no_pools = !pools});
    assert_ok(open_on(NULL, DEFAULTS));
    cukiln_buffer buffer;
    cukiln_pool_figures figures;
    char back[8];
    assert_ok(cukiln_pool_set_release_threshold(runtime, 77));
    assert_ok(cukiln_alloc_zeroed(runtime, cukiln_thread_stream(), 8, &buffer));
    assert_ok(cukiln_pool_usage(runtime, &figures));
    assert_true(buffer.pooled == pools && (figures.used >= 8) == pools &&
                figures.release_threshold == (pools ? 77 : 0));
    assert_ok(cukiln_copy_to_device(runtime, NULL, &buffer, 2, "abc", 3));
    assert_ok(cukiln_copy_to_host(runtime, NULL, &buffer, 0, back, 8));
    assert_memory_equal(back, "\0\0abc\0\0", 8);
    assert_fails(cukiln_copy_to_device(runtime, NULL, &buffer, 6, "abc", 3), CUKILN_ERROR_INVALID_ARGUMENT,
                 "overrun");
    assert_fails(cukiln_copy_to_host(runtime, NULL, &buffer, SIZE_MAX, back, 2),
                 CUKILN_ERROR_INVALID_ARGUMENT, "overrun");
    assert_fails(cukiln_free(runtime, NULL, &(cukiln_buffer){.address = buffer.address}),
                 CUKILN_ERROR_INVALID_ARGUMENT, "not from");
    assert_ok(cukiln_free(runtime, NULL, &buffer));
    assert_ok(cukiln_free(runtime, NULL, &buffer));
    assert_ok(cukiln_alloc(runtime, NULL, 0, &buffer));
    assert_fails(cukiln_alloc(runtime, NULL, (size_t)1 << 40, &buffer), CUKILN_ERROR_DEVICE_MEMORY,
                 "1099511627776 bytes");
    assert_int_equal(fake_counts().allocations, 0);
}

CASE(memory_works_with_and_without_pools)
{
    uint64_t available;
    uint64_t total;
    use_memory(true);
    use_memory(false);
    assert_ok(cukiln_device_memory(runtime, &available, &total));
    assert_true(available == 1 << 29 && total == 1 << 30);
    assert_ok(cukiln_synchronize(runtime));
    const cukiln_status statuses[] = {cukiln_device_count(NULL),
                                      cukiln_device_query(0, NULL),
                                      cukiln_device_memory(runtime, NULL, NULL),
                                      cukiln_stream_create(runtime, NULL),
                                      cukiln_alloc(runtime, NULL, 1, NULL),
                                      cukiln_pool_usage(runtime, NULL),
                                      cukiln_copy_to_host(runtime, NULL, NULL, 0, NULL, 1),
                                      cukiln_uploader_create(runtime, 0, NULL),
                                      cukiln_upload(NULL, NULL, NULL, 0)};
    for (size_t i = 0; i < CK_COUNT(statuses); i++)
        assert_int_equal(statuses[i], CUKILN_ERROR_INVALID_ARGUMENT);
}

CASE(a_plain_buffer_does_not_outlast_its_context)
{
    cukiln_buffer buffer;
    fake_reset((struct fake_config){.no_pools = true});
    assert_ok(open_on(NULL, DEFAULTS));
    assert_ok(cukiln_alloc(runtime, NULL, 4, &buffer));
    assert_ok(open_on(NULL, DEFAULTS));
    assert_fails(cukiln_copy_to_device(runtime, NULL, &buffer, 0, "abc", 4), CUKILN_ERROR_RESET, "lost");
    cuMemFree_v2(buffer.address);
}

CASE(another_devices_stream_or_buffer_names_both)
{
    cukiln_runtime *second;
    cukiln_buffer buffer;
    cukiln_launch_config config = one;
    assert_ok(open_on("75,90", DEFAULTS));
    assert_ok(
        cukiln_open(&fixture.table, &(cukiln_options){.size = sizeof(cukiln_options), .device = 1}, &second));
    assert_ok(cukiln_stream_create(second, &config.stream));
    assert_ok(cukiln_alloc(second, config.stream, 4, &buffer));
#define BOTH "device 0 (Fake 0", "device 1 (Fake 1"
    assert_fails(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "none"), &config), CUKILN_ERROR_WRONG_DEVICE,
                 BOTH);
    assert_fails(cukiln_stream_synchronize(runtime, config.stream), CUKILN_ERROR_WRONG_DEVICE, BOTH);
    assert_fails(cukiln_copy_to_device(runtime, NULL, &buffer, 0, "abc", 4), CUKILN_ERROR_WRONG_DEVICE, BOTH);
    assert_fails(cukiln_free(runtime, NULL, &buffer), CUKILN_ERROR_WRONG_DEVICE, BOTH);
    assert_ok(cukiln_free(second, config.stream, &buffer));
    assert_ok(cukiln_stream_destroy(second, config.stream));
    assert_ok(cukiln_stream_destroy(second, NULL));
    cukiln_close(second);
}

CASE(an_upload_of_mixed_sizes_passes_through_bounded_pinned_memory)
{
    enum {
        BYTES = 20 << 20,
        PINNED = 300000
    };
    uint8_t *host = ck_alloc(&arena, BYTES, 1);
    uint8_t *back = ck_alloc(&arena, BYTES, 1);
    uint64_t seed = 3;
    for (size_t i = 0; i < BYTES; i += 7)
        host[i] = (uint8_t)next_random(&seed);
    cukiln_buffer buffer;
    CK_LIST(cukiln_transfer) transfers = {0};
    for (size_t at = 0, size; at < BYTES; at += size) {
        size = next_random(&seed) % (1U << next_random(&seed) % 21);
        size = size < BYTES - at ? size : BYTES - at;
        CK_PUSH(&arena, transfers) = (cukiln_transfer){&buffer, at, host + at, size};
    }
    cukiln_uploader *uploader;
    assert_ok(open_on("90", DEFAULTS));
    assert_fails(cukiln_uploader_create(runtime, 100, &uploader), CUKILN_ERROR_INVALID_ARGUMENT, "at least");
    assert_ok(cukiln_uploader_create(runtime, PINNED, &uploader));
    assert_in_range(fake_counts().pinned_bytes, 1, PINNED);
    assert_ok(cukiln_alloc_zeroed(runtime, NULL, BYTES, &buffer));
    assert_ok(cukiln_upload(uploader, NULL, transfers.items, transfers.count));
    assert_fails(cukiln_upload(uploader, NULL,
                               (cukiln_transfer[]){{&buffer, 0, back, BYTES}, {&buffer, 1, host, BYTES}}, 2),
                 CUKILN_ERROR_INVALID_ARGUMENT, "transfer 1");
    const cukiln_buffer alias = {.address = buffer.address + 60, .size = 8};
    const cukiln_transfer overlapping[] = {
        {&alias, 3, back, 1}, {&buffer, 64, back, 8}, {&buffer, 9, back, 0}, {&buffer, 0, back, 64}};
    assert_fails(cukiln_upload(uploader, NULL, overlapping, CK_COUNT(overlapping)),
                 CUKILN_ERROR_INVALID_ARGUMENT, "transfers 3 and 0 overlap");
    assert_ok(cukiln_copy_to_host(runtime, NULL, &buffer, 0, back, BYTES));
    assert_int_equal(memcmp(host, back, BYTES), 0);
    cukiln_uploader_destroy(uploader);
    assert_ok(cukiln_free(runtime, NULL, &buffer));
}

CASE(a_side_of_zero_is_refused)
{
    const cukiln_dim3 empty[] = {{0, 1, 1}, {8, 0, 1}, {8, 4, 0}, {8, 0, 0}};
    open_bounded_kernels();
    for (size_t i = 0; i < CK_COUNT(empty); i++) {
        assert_fails(launch_as("plain", empty[i], one.block), CUKILN_ERROR_INVALID_ARGUMENT, "the grid {",
                     "{n, 1, 1}");
        assert_fails(launch_as("plain", one.grid, empty[i]), CUKILN_ERROR_INVALID_ARGUMENT, "the block {",
                     "{n, 1, 1}");
    }
    assert_int_equal(fake_counts().launches, 0);
}

CASE(integers_floats_and_pointers_are_told_apart)
{
    const char *text =
        ".entry _Z1kfidmPf(.param .f32 a, .param .u32 b, .param .f64 c, .param .u64 d, .param .u64 e) {}\n"
        ".entry _Z1s4Pair(.param .b8 pair[8]) {}\n.entry untyped(.param .u64 x) {}\n";
    fixture = make_fixture(&arena, "demo",
                           (struct sketch[]){{.name = "k", "90", .text = text, .typed = true}, {0}});
    assert_ok(open_on("90", DEFAULTS));
    const cukiln_kernel k = kernel_of(&fixture, 0, "_Z1kfidmPf");
    const cukiln_status wrong = CUKILN_ERROR_KERNEL_ARGUMENTS;
    const float f = 2;
    const int i = 2;
    const double d = 2;
    const size_t n = 2;
    const float *p = &f;
    assert_fails(CUKILN_LAUNCH(runtime, k, &one, i, i, d, n, p), wrong, "1 is a signed integer", "is float");
    assert_fails(CUKILN_LAUNCH(runtime, k, &one, f, f, d, n, p), wrong, "2 is a floating-point number",
                 "is int");
    assert_fails(CUKILN_LAUNCH(runtime, k, &one, f, i, n, n, p), wrong, "3 is an unsigned integer");
    assert_fails(CUKILN_LAUNCH(runtime, k, &one, f, i, p, n, p), wrong, "3 is a pointer", "is double");
    assert_fails(CUKILN_LAUNCH(runtime, k, &one, f, i, d, p, p), wrong, "4 is a pointer", "is unsigned long");
    assert_fails(CUKILN_LAUNCH(runtime, k, &one, f, i, d, n, d), wrong, "argument 5", "is float*");
    assert_fails(CUKILN_LAUNCH(runtime, k, &one, f, i, d, n, (int64_t){2}), wrong, "5 is a signed integer");
    assert_int_equal(fake_counts().launches, 0);

    assert_ok(CUKILN_LAUNCH(runtime, k, &one, f, (unsigned){2}, d, (int64_t){2}, p));
    assert_ok(CUKILN_LAUNCH(runtime, k, &one, f, i, d, n, (cukiln_buffer){0}.address));
    assert_ok(CUKILN_LAUNCH(runtime, k, &one, f, i, d, n, (int64_t){0}));
    assert_ok(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "_Z1s4Pair"), &one, d));
    assert_ok(CUKILN_LAUNCH(runtime, kernel_of(&fixture, 0, "untyped"), &one, p));
}

CASE(a_mode_of_shared_memory_leaves_the_limit_to_the_driver)
{
    enum {
        ALLOW_OVERSIZED = 3
    };
    const cukiln_kernel kernel = kernel_of(&fixture, 0, "none");
    struct ck_launch_attribute mode = {CK_CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE, {{ALLOW_OVERSIZED}}};
    cukiln_launch_config config = one;
    config.shared_bytes = 280000;
    config.attributes = (const struct CUlaunchAttribute_st *)&mode;
    config.attribute_count = 1;
    fake_reset((struct fake_config){.version = 13050});
    assert_ok(open_on(NULL, DEFAULTS));
    assert_ok(CUKILN_LAUNCH(runtime, kernel, &config));
    mode.value.words[0] = 0;
    assert_fails(CUKILN_LAUNCH(runtime, kernel, &config), CUKILN_ERROR_SHARED_MEMORY, "280000");

    struct CUfunc_st *function;
    assert_ok(cukiln_function(runtime, kernel, &function));
    assert_int_equal(cuFuncSetAttribute(function, CK_CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE, ALLOW_OVERSIZED),
                     0);
    config.attribute_count = 0;
    assert_ok(CUKILN_LAUNCH(runtime, kernel, &config));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(arguments_and_dimensions_reach_the_driver),
        TEST(wrong_arguments_are_refused_before_the_launch),
        TEST(shared_memory_clusters_and_cooperation),
        TEST(any_attribute_reaches_the_driver),
        TEST(a_refused_launch_gives_the_count_and_the_limit),
        TEST(launches_are_logged_with_their_arguments_if_asked),
        TEST(a_required_block_is_told_and_chosen),
        TEST(the_advised_grid_is_of_whole_clusters),
        TEST(a_kernels_own_large_cluster_launches_at_the_first_try),
        TEST(devices_are_listed_without_a_context),
        TEST(memory_works_with_and_without_pools),
        TEST(a_plain_buffer_does_not_outlast_its_context),
        TEST(another_devices_stream_or_buffer_names_both),
        TEST(an_upload_of_mixed_sizes_passes_through_bounded_pinned_memory),
        TEST(a_side_of_zero_is_refused),
        TEST(integers_floats_and_pointers_are_told_apart),
        TEST(a_mode_of_shared_memory_leaves_the_limit_to_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
