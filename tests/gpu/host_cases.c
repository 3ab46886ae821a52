/* Checked launches, launch attributes, events, fills and captures on a real GPU. */
#include "gpu/check.h"

#include "host.h"

#include <cuda.h>
#include <unistd.h>

#define DRIVER(name, ...)                         \
    do {                                          \
        CUKILN_DRIVER_TYPE(name) entry;           \
        OK(CUKILN_DRIVER_FUNCTION(name, &entry)); \
        OK(entry(__VA_ARGS__));                   \
    } while (0)

static cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
static cukiln_runtime *runtime;
static cukiln_runtime_info info;
static cukiln_buffer out;
static char last_line[2000];

static void keep_line(void *user, const char *line)
{
    snprintf(user, sizeof last_line, "%s", line);
}

static void start(bool check_launches)
{
    const cukiln_options options = {.size = sizeof options,
                                    .check_launches = check_launches,
                                    .preload_all = true,
                                    .log = keep_line,
                                    .log_user = last_line};
    OK(cukiln_open(&host_table, &options, &runtime));
    OK(cukiln_info(runtime, &info));
    OK(cukiln_stream_create(runtime, &config.stream));
    OK(cukiln_alloc_zeroed(runtime, config.stream, 1000, &out));
}

static bool says(const char *text)
{
    return strstr(cukiln_error_message(), text) != NULL;
}

static int first_int(const cukiln_buffer *buffer)
{
    int value = 0;
    OK(cukiln_copy_to_host(runtime, config.stream, buffer, 0, &value, sizeof value));
    return value;
}

static cukiln_status store(uint64_t address, int64_t index, int value)
{
    return CUKILN_LAUNCH(runtime, HOST_HOST_STORE, &config, address, index, value);
}

static int *pinned_zero(void)
{
    void *pinned;
    OK(cukiln_pinned_alloc(runtime, sizeof(int), &pinned));
    return memset(pinned, 0, sizeof(int));
}

static cukiln_buffer variable(const char *name)
{
    cukiln_buffer buffer = {0};
    OK(cukiln_global(runtime, HOST_HOST, name, &buffer.address, &buffer.size));
    return buffer;
}

static int value_of(const char *name)
{
    const cukiln_buffer buffer = variable(name);
    return first_int(&buffer);
}

static void source_names(void)
{
    cukiln_kernel kernel;
    start(true);
    const cukiln_buffer gain = variable("ns::gain");
    OK(cukiln_fill(runtime, config.stream, &gain, 0, gain.size, &(int){5}, sizeof(int)));
    OK(cukiln_kernel_named(runtime, "host", "map<twice, int, 3>", &kernel));
    OK(CUKILN_LAUNCH(runtime, kernel, &config, out.address));
    EQUAL(first_int(&out), 13);
    EQUAL(value_of("hidden"), 10);
    EQUAL(value_of("internal"), 3);
    EQUAL(value_of("managed"), 7);
    OK(store(variable("hidden").address, 0, 1));
    OK(store(variable("managed").address, 0, 1));
}

static void source_names_under_jit(void)
{
    setenv("CUKILN_FORCE_PTX_JIT", "1", 1);
    source_names();
}

static void pointers_are_checked(void)
{
    CUdeviceptr managed;
    cukiln_buffer freed;
    int reaches_host_memory;
    setenv("CUKILN_CHECK", "1", 1);
    start(false);
    int *pinned = pinned_zero();
    OK(store((uintptr_t)pinned, 0, 4));
    EQUAL(*pinned, 4); /* the launch waited */
    DRIVER(cuMemAllocManaged, &managed, 4096, CU_MEM_ATTACH_GLOBAL);
    OK(store(managed, 0, 1));
    OK(store(0, 0, 1));
    OK(store(out.address + out.size, -1, 1));
    CHECK(strstr(last_line, "past the end"));
    EQUAL(store(1000, 0, 1), CUKILN_ERROR_UNREACHABLE);
    CHECK(says("\"store\"") && says("parameter 1"));

    DRIVER(cuDeviceGetAttribute, &reaches_host_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0);
    EQUAL(store((uintptr_t)&managed, 0, 1), reaches_host_memory ? CUKILN_OK : CUKILN_ERROR_UNREACHABLE);
    OK(cukiln_alloc(runtime, config.stream, 4, &freed));
    const uint64_t address = freed.address;
    OK(cukiln_free(runtime, config.stream, &freed));
    if (!reaches_host_memory)
        EQUAL(store(address, 0, 1), CUKILN_ERROR_UNREACHABLE);
    OK(cukiln_pinned_free(runtime, pinned));
}

static void memory_from_a_kernels_malloc_passes(void)
{
    uint64_t address = 0;
    int reaches_host_memory;
    start(true);
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_ALLOCATE, &config, out.address));
    OK(cukiln_copy_to_host(runtime, config.stream, &out, 0, &address, sizeof address));
    CHECK(address);
    OK(store(address, 0, 1));
    DRIVER(cuDeviceGetAttribute, &reaches_host_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0);
    EQUAL(store((uintptr_t)&address, 0, 1), reaches_host_memory ? CUKILN_OK : CUKILN_ERROR_UNREACHABLE);
    OK(extra.cuStreamBeginCapture_v2(config.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(store(address, 0, 1));
    OK(extra.cuStreamEndCapture(config.stream, &(CUgraph){NULL}));
}

/* Memory that is mapped with no access is what one GPU has of another's without peer access. */
static void memory_without_access_is_refused(void)
{
    const CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = access.location};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr address;
    size_t size;
    start(true);
    DRIVER(cuMemGetAllocationGranularity, &size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    DRIVER(cuMemAddressReserve, &address, size, 0, 0, 0);
    DRIVER(cuMemCreate, &memory, size, &properties, 0);
    DRIVER(cuMemMap, address, size, 0, memory, 0);
    EQUAL(store(address, 0, 1), CUKILN_ERROR_UNREACHABLE);
    CHECK(says("has not been given access"));
    DRIVER(cuMemSetAccess, address, size, &access, 1);
    OK(store(address, 0, 1));
}

static void a_fault_is_blamed_on_its_launch(void)
{
    start(true);
    EQUAL(store(out.address, INT64_C(1) << 40, 1), CUKILN_ERROR_DRIVER);
    CHECK(says("\"store\"") && says("failed as it ran"));
}

static void work_beside_a_capture(void)
{
    cukiln_launch_config beside = config;
    cukiln_uploader *uploader;
    cukiln_buffer buffer;
    struct CUevent_st *event;
    int *pinned = pinned_zero();
    OK(cukiln_pool_usage(runtime, &(cukiln_pool_figures){0}));
    OK(cukiln_pool_set_release_threshold(runtime, 1 << 20));
    OK(cukiln_stream_create(runtime, &beside.stream));
    OK(cukiln_event_create(runtime, &event));
    OK(cukiln_uploader_create(runtime, 1 << 16, &uploader));
    OK(cukiln_alloc_zeroed(runtime, beside.stream, 8, &buffer));
    OK(cukiln_upload(uploader, beside.stream, &(cukiln_transfer){&buffer, 0, "abc", 4}, 1));
    OK(cukiln_copy_to_device(runtime, beside.stream, &buffer, 0, "abc", 4));
    OK(cukiln_copy_on_device(runtime, beside.stream, &buffer, 4, &buffer, 0, 4));
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_BOUNDED, &beside, buffer.address));
    OK(cukiln_copy_to_host(runtime, beside.stream, &buffer, 0, pinned, sizeof *pinned));
    EQUAL(*pinned, 1);
    OK(cukiln_event_record(runtime, beside.stream, event));
    OK(cukiln_event_query(runtime, event, &(bool){false}));
    OK(cukiln_event_elapsed(runtime, event, event, &(float){0}));
    OK(cukiln_free(runtime, beside.stream, &buffer));
    OK(cukiln_stream_synchronize(runtime, beside.stream));
    cukiln_uploader_destroy(uploader);
    OK(cukiln_event_destroy(runtime, event));
    OK(cukiln_stream_destroy(runtime, beside.stream));
    OK(cukiln_pinned_free(runtime, pinned));
}

static void a_capture_survives(void)
{
    CUgraph graph;
    CUgraphExec executable;
    cukiln_buffer scratch;
    start(true);
    int *result = pinned_zero();
    OK(extra.cuStreamBeginCapture_v2(config.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cukiln_alloc(runtime, config.stream, 8, &scratch));
    OK(store(scratch.address + 4, 0, 9));
    EQUAL(store(1000, 0, 1), CUKILN_ERROR_UNREACHABLE);
    EQUAL(cukiln_stream_synchronize(runtime, config.stream), CUKILN_ERROR_INVALID_ARGUMENT);
    work_beside_a_capture();
    OK(cukiln_copy_to_host_async(runtime, config.stream, &scratch, 4, result, sizeof *result));
    OK(cukiln_free(runtime, config.stream, &scratch));
    OK(extra.cuStreamEndCapture(config.stream, &graph));
    DRIVER(cuGraphInstantiateWithFlags, &executable, graph, 0);
    EQUAL(*result, 0);
    DRIVER(cuGraphLaunch, executable, config.stream);
    OK(cukiln_stream_synchronize(runtime, config.stream));
    EQUAL(*result, 9);
}

static void a_capture_survives_the_close_of_another_runtime(void)
{
    CUgraph graph;
    cukiln_runtime *other;
    start(false);
    OK(cukiln_open(&host_table, NULL, &other));
    OK(CUKILN_LAUNCH(other, HOST_HOST_BOUNDED, &config, out.address));
    OK(cukiln_synchronize(other));
    OK(extra.cuStreamBeginCapture_v2(config.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(store(out.address, 0, 9));
    cukiln_close(other);
    OK(store(out.address, 1, 9));
    OK(extra.cuStreamEndCapture(config.stream, &graph));
}

static void a_close_waits_for_the_kernels_that_it_unloads(void)
{
    cukiln_runtime *other;
    start(false);
    const volatile int *result = pinned_zero();
    OK(cukiln_stream_create_nonblocking(runtime, &config.stream));
    OK(cukiln_open(&host_table, NULL, &other));
    OK(CUKILN_LAUNCH(other, HOST_HOST_STORE_LATE, &config, result));
    cukiln_close(other);
    EQUAL(*result, 5);
}

static void events_order_and_time(void)
{
    struct CUevent_st *events[3];
    struct CUstream_st *second;
    float milliseconds;
    bool done;
    start(false);
    volatile int *stop = pinned_zero();
    int *result = pinned_zero();
    OK(cukiln_stream_create(runtime, &second));
    OK(cukiln_event_create(runtime, &events[0]));
    OK(cukiln_event_create(runtime, &events[1]));
    OK(cukiln_event_create_untimed(runtime, &events[2]));
    OK(cukiln_event_record(runtime, config.stream, events[0]));
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_AWAIT, &config, stop));
    OK(store(out.address, 0, 6));
    OK(cukiln_event_record(runtime, config.stream, events[1]));
    OK(cukiln_stream_wait(runtime, second, events[1]));
    OK(cukiln_copy_to_host_async(runtime, second, &out, 0, result, sizeof *result));
    OK(cukiln_event_record(runtime, second, events[2]));
    OK(cukiln_event_synchronize(runtime, events[0]));
    OK(cukiln_event_query(runtime, events[2], &done));
    CHECK(!done);
    *stop = 1;
    OK(cukiln_event_elapsed(runtime, events[0], events[1], &milliseconds));
    OK(cukiln_event_synchronize(runtime, events[2]));
    OK(cukiln_event_query(runtime, events[2], &done));
    CHECK(done && milliseconds > 0 && *result == 6);
    EQUAL(cukiln_event_elapsed(runtime, events[0], events[2], &milliseconds), CUKILN_ERROR_INVALID_ARGUMENT);
    for (size_t i = 0; i < CK_COUNT(events); i++)
        OK(cukiln_event_destroy(runtime, events[i]));
}

/* The default stream is held up, with a fill queued in it. Returns what a store in `stream`, made later,
 * leaves. */
static int store_after_a_held_up_fill(struct CUstream_st *stream)
{
    volatile int *stop = pinned_zero();
    config.stream = NULL;
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_AWAIT, &config, stop));
    OK(cukiln_fill(runtime, NULL, &out, 0, sizeof(int), &(int){1}, sizeof(int)));
    config.stream = stream;
    OK(store(out.address, 0, 2));
    usleep(100000);
    *stop = 1;
    OK(cukiln_synchronize(runtime));
    return first_int(&out);
}

static void only_a_nonblocking_stream_overtakes_the_default_one(void)
{
    struct CUstream_st *nonblocking;
    start(false);
    OK(cukiln_fill(runtime, NULL, &out, 0, sizeof(int), &(int){1},
                   sizeof(int))); /* the driver loads its kernel */
    OK(cukiln_stream_create_nonblocking(runtime, &nonblocking));
    EQUAL(store_after_a_held_up_fill(config.stream), 2);
    EQUAL(store_after_a_held_up_fill(nonblocking), 1);
}

static void fills_of_every_width(void)
{
    enum {
        BYTES = 64 << 20
    };
    cukiln_buffer buffer;
    void *pinned;
    start(false);
    OK(cukiln_pinned_alloc(runtime, BYTES, &pinned));
    OK(cukiln_alloc(runtime, config.stream, (size_t)2 * BYTES, &buffer));
    for (size_t width = 1; width <= 8; width *= 2) {
        OK(cukiln_fill(runtime, config.stream, &buffer, 0, BYTES, ".", 1));
        OK(cukiln_fill(runtime, config.stream, &buffer, 8, BYTES - 16, "12345678", width));
        OK(cukiln_copy_on_device(runtime, config.stream, &buffer, BYTES, &buffer, 0, BYTES));
        OK(cukiln_copy_to_host(runtime, config.stream, &buffer, BYTES, pinned, BYTES));
        size_t wrong = 0;
        for (size_t at = 0; at < BYTES; at++)
            wrong += ((const char *)pinned)[at] != (at < 8 || at >= BYTES - 8 ? '.' : "12345678"[at % width]);
        EQUAL(wrong, 0);
    }
}

/* The attribute of the one kernel in a graph that is captured from `config`. */
static CUlaunchAttributeValue captured_attribute(CUlaunchAttributeID id)
{
    CUgraph graph;
    CUgraphNode node;
    CUlaunchAttributeValue value;
    OK(extra.cuStreamBeginCapture_v2(config.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(store(out.address, 0, 1));
    OK(extra.cuStreamEndCapture(config.stream, &graph));
    DRIVER(cuGraphGetNodes, graph, &node, &(size_t){1});
    DRIVER(cuGraphKernelNodeGetAttribute, node, id, &value);
    return value;
}

static void attributes_reach_the_driver(void)
{
    const CUlaunchAttribute other = {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = -2};
    start(false);
    config.priority = -1;
    EQUAL(captured_attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority, -1);
    config.priority = 0;
    config.attributes = &other;
    config.attribute_count = 1;
    EQUAL(captured_attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority, -2);
}

static void hoppers_launches(void)
{
    start(false);
    if (info.sm != 90) {
        puts("skipped dependent launches and clusters of 16, which need sm_90");
        return;
    }
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_AWAIT_DEPENDENT, &config, out.address));
    config.programmatic_serialization = true;
    OK(store(out.address, 0, 1));
    OK(cukiln_stream_synchronize(runtime, config.stream));
    EQUAL(first_int(&(cukiln_buffer){.address = out.address + sizeof(int), .size = sizeof(int)}), 1);

    cukiln_kernel_info kernel;
    config.programmatic_serialization = false;
    config.grid.x = 32;
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_CLUSTERED, &config, out.address));
    EQUAL(first_int(&out), 16);
    OK(cukiln_kernel_query(runtime, HOST_HOST_CLUSTERED, &kernel));
    EQUAL(kernel.required_cluster.x, 16);
}

static void limits_are_told(void)
{
    cukiln_kernel_info kernel;
    start(false);
    OK(cukiln_kernel_query(runtime, HOST_HOST_BOUNDED, &kernel));
    CHECK(kernel.max_threads == 256 && kernel.static_shared_bytes == 400 && kernel.registers > 0);
    config.shared_bytes = kernel.max_dynamic_shared_bytes;
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_BOUNDED, &config, out.address));
    config.block.x = 512;
    EQUAL(CUKILN_LAUNCH(runtime, HOST_HOST_BOUNDED, &config, out.address), CUKILN_ERROR_DRIVER);
    CHECK(says("512 threads, and the limit is 256, set by the kernel's __launch_bounds__"));
    config.block = (cukiln_dim3){32, 32, 32};
    EQUAL(store(0, 0, 0), CUKILN_ERROR_DRIVER);
    CHECK(says("32768 threads, and the limit is 1024"));
}

static void a_required_block_is_the_best(void)
{
    cukiln_launch_config whole = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    start(false);
    OK(cukiln_block_size(runtime, HOST_EXACT_EXACT, 0, &whole.block.x, &whole.grid.x));
    CHECK(whole.block.x == 96 && whole.grid.x > 0);
    OK(CUKILN_LAUNCH(runtime, HOST_EXACT_EXACT, &whole));
    whole.block.x = 64;
    EQUAL(CUKILN_LAUNCH(runtime, HOST_EXACT_EXACT, &whole), CUKILN_ERROR_DRIVER);
    CHECK(says("64 threads") && says("exactly 96x1x1"));
}

static void the_advised_grid_of_clusters_fills_the_device_once(void)
{
    cukiln_device_info device;
    int threads_each;
    start(false);
    if (info.sm != 90) {
        puts("skipped grids of clusters, which need sm_90");
        return;
    }
    OK(cukiln_device_query(0, &device));
    DRIVER(cuDeviceGetAttribute, &threads_each, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 0);
    OK(cukiln_block_size(runtime, HOST_HOST_IN_PAIRS, 0, &config.block.x, &config.grid.x));
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_IN_PAIRS, &config, out.address));
    EQUAL((uint32_t)first_int(&out) * config.block.x, device.multiprocessors * (uint32_t)threads_each);
    OK(cukiln_block_size(runtime, HOST_HOST_CLUSTERED, 0, &config.block.x, &config.grid.x));
    OK(CUKILN_LAUNCH(runtime, HOST_HOST_CLUSTERED, &config, out.address));
    EQUAL(first_int(&out), 16);
}

static void a_green_contexts_stream(void)
{
    struct CUctx_st *green;
    start(true);
    if (!make_green_stream(&green, &config.stream))
        return;
    OK(cukiln_alloc(runtime, config.stream, 4, &out));
    OK(store(out.address, 0, 8));
    EQUAL(first_int(&out), 8);
    config.block.x = 2048;
    EQUAL(store(out.address, 0, 8), CUKILN_ERROR_DRIVER);
    OK(cukiln_free(runtime, config.stream, &out));
    OK(cukiln_stream_synchronize(runtime, config.stream));
}

int main(void)
{
    static const struct gpu_case cases[] = {
        CASE(source_names),
        CASE(source_names_under_jit),
        CASE(pointers_are_checked),
        CASE(memory_from_a_kernels_malloc_passes),
        CASE(memory_without_access_is_refused),
        CASE(a_fault_is_blamed_on_its_launch),
        CASE(a_capture_survives),
        CASE(a_capture_survives_the_close_of_another_runtime),
        CASE(a_close_waits_for_the_kernels_that_it_unloads),
        CASE(events_order_and_time),
        CASE(only_a_nonblocking_stream_overtakes_the_default_one),
        CASE(fills_of_every_width),
        CASE(attributes_reach_the_driver),
        CASE(hoppers_launches),
        CASE(limits_are_told),
        CASE(a_required_block_is_the_best),
        CASE(the_advised_grid_of_clusters_fills_the_device_once),
        CASE(a_green_contexts_stream),
    };
    return run_cases(cases, CK_COUNT(cases));
}
