/* What the loader relies on the driver to do. ctest runs these against the fake and against the real one. */
#include "gpu/check.h"

#include "demo.h"
#include "table/reader.h"

#include <pthread.h>
#include <unistd.h>

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"
#define EMPTY HEAD ".visible .entry k()\n{ ret; }\n"

static struct CUctx_st *context;
static struct CUmod_st *module;
static struct CUfunc_st *function;
static struct CUstream_st *stream;
static unsigned long long id;
static char jit_log[1000];

static void start(void)
{
    OK(core.cuInit(0));
    OK(core.cuDevicePrimaryCtxRetain(&context, 0));
    OK(core.cuCtxSetCurrent(context));
}

static unsigned load(const void *image)
{
    unsigned options[] = {CK_CU_JIT_ERROR_LOG_BUFFER, CK_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {jit_log, (void *)sizeof jit_log}; /* NOLINT(performance-no-int-to-ptr) */
    jit_log[0] = '\0';
    return core.cuModuleLoadDataEx(&module, image, 2, options, values);
}

static void start_with_kernel(void)
{
    start();
    OK(load(EMPTY));
    OK(core.cuModuleGetFunction(&function, module, "k"));
}

static unsigned launch(unsigned shared, struct CUstream_st *on)
{
    return core.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, shared, on, NULL, NULL);
}

/* A cubin of the demo's area "probe", of the device's major or of another. */
static uint8_t *probe_cubin(bool runnable, size_t *size)
{
    struct ck_device device;
    struct ck_area area;
    uint8_t *image = NULL;
    const cukiln_blob blob = demo_table.areas[DEMO_PROBE.index];
    OK(ck_device_by_ordinal(&core, 0, &device));
    OK(ck_area_open(ck_source_in_memory(blob.bytes, blob.size), &area));
    struct ck_area partner = {0};
    if (area.blob->has_partner) {
        const cukiln_blob other = demo_table.areas[area.blob->partner_position];
        OK(ck_area_open(ck_source_in_memory(other.bytes, other.size), &partner));
        OK(ck_area_set_partner(&area, &partner));
    }
    CK_EACH (const struct ck_artifact, artifact, area.artifacts) {
        const bool wanted =
            runnable ? ck_cubin_runs_on(artifact->sm, device.sm) : artifact->sm / 10 != device.sm / 10;
        if (!image && artifact->kind == CUKILN_KIND_CUBIN && wanted) {
            *size = artifact->size;
            struct ck_memory unpacked = {0};
            OK(ck_unpack(&area, artifact, &unpacked));
            image = malloc(*size + 1);
            if (!image)
                abort();
            memcpy(image, unpacked.bytes, *size + 1);
            ck_memory_free(&unpacked);
        }
    }
    ck_area_free(&area);
    ck_area_free(&partner);
    CHECK(image);
    return image;
}

static void before_init(void)
{
    int number = 0;
    OK(core.cuDriverGetVersion(&number));
    CHECK(number >= 12000);
    EQUAL(core.cuDeviceGetCount(&number), 3);
    OK(core.cuInit(0));
    EQUAL(core.cuDeviceGet(&number, 99), 101);
}

static void no_visible_device(void)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    EQUAL(core.cuInit(0), 100);
}

static void refused_images(void)
{
    size_t size;
    start();
    uint8_t *other = probe_cubin(false, &size);
    EQUAL(load(other), 209);
    free(other);
    const char *bad[] = {".version 8.7\n.target sm_101a\n.address_size 64\n.visible .entry k()\n{ ret; }\n",
                         HEAD ".visible .entry k()\n{ broken; }\n",
                         HEAD ".extern .func lost();\n.visible .entry k()\n{ call lost, (); ret; }\n"};
    for (size_t i = 0; i < 3; i++) {
        EQUAL(load(bad[i]), 218);
        CHECK(*jit_log);
    }
    EQUAL(load(".version 9.9\n.target sm_75\n.address_size 64\n.visible .entry k()\n{ ret; }\n"), 222);
}

static void jit_disabled(void)
{
    setenv("CUDA_DISABLE_PTX_JIT", "1", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    start();
    EQUAL(load(EMPTY), 223);
}

static void jit_disabled_by_the_short_name(void)
{
    setenv("CUDA_DISABLE_JIT", "1", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    start();
    EQUAL(load(EMPTY), 223);
}

static void the_long_name_wins_even_if_empty(void)
{
    setenv("CUDA_DISABLE_JIT", "1", 1);
    setenv("CUDA_DISABLE_PTX_JIT", "", 1);
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    start_with_kernel();
}

static void a_cubin_is_copied_and_ignores_forced_jit(void)
{
    size_t size = 0;
    setenv("CUDA_FORCE_PTX_JIT", "1", 1);
    start();
    uint8_t *image = probe_cubin(true, &size);
    OK(load(image));
    memset(image, 0xff, size);
    OK(core.cuModuleGetFunction(&function, module, "arch"));
    EQUAL(core.cuModuleGetFunction(&function, module, "absent"), 500);
    free(image);
}

static void *with_no_context(void *unused)
{
    OK(core.cuModuleGetFunction(&function, module, "k"));
    EQUAL(core.cuCtxGetId(NULL, &id), 201);
    EQUAL(launch(0, NULL), 201);
    EQUAL(load(EMPTY), 201);
    return unused;
}

static void a_thread_with_no_context(void)
{
    pthread_t thread;
    start_with_kernel();
    OK(pthread_create(&thread, NULL, with_no_context, NULL));
    OK(pthread_join(thread, NULL));
}

static void another_context_current(void)
{
    struct CUctx_st *other;
    struct CUstream_st *foreign;
    start_with_kernel();
    OK(more.cuStreamCreate(&stream, 1));
    OK(extra.cuCtxCreate_v2(&other, 0, 0));
    OK(more.cuStreamCreate(&foreign, 1));
    OK(core.cuModuleGetFunction(&function, module, "k"));
    EQUAL(launch(0, NULL), 400);
    OK(launch(0, stream));
    OK(core.cuCtxSetCurrent(context));
    EQUAL(launch(0, foreign), 400);
}

static void after_a_reset(void)
{
    struct CUctx_st *now;
    unsigned long long before;
    start_with_kernel();
    OK(core.cuCtxGetId(NULL, &before));
    OK(extra.cuDevicePrimaryCtxReset_v2(0));
    OK(core.cuCtxGetCurrent(&now));
    CHECK(now == context);
    EQUAL(core.cuCtxGetId(NULL, &id), 709);
    EQUAL(core.cuCtxGetId(context, &id), 709);
    OK(core.cuDevicePrimaryCtxRetain(&now, 0));
    OK(core.cuCtxGetId(NULL, &id));
    CHECK(now == context && id != before);
    EQUAL(launch(0, NULL), 400);
}

static void after_the_last_release(void)
{
    start();
    OK(core.cuDevicePrimaryCtxRelease_v2(0));
    EQUAL(core.cuCtxGetId(NULL, &id), 709);
}

static void as_the_child(void)
{
    EQUAL(core.cuCtxGetId(NULL, &id), 3);
    EQUAL(core.cuInit(0), 3);
    EQUAL(launch(0, NULL), 3);
    _exit(0);
}

static void a_forked_child(void)
{
    start_with_kernel();
    OK(in_child(as_the_child));
}

static void at_exit(void)
{
    const char *name = "";
    EQUAL(core.cuCtxGetId(NULL, &id), 4);
    EQUAL(core.cuModuleUnload(module), 4);
    extra.cuGetErrorName(4, &name);
    CHECK(!name || !*name);
}

static void an_early_exit_handler(void)
{
    OK(atexit(at_exit));
    start_with_kernel();
}

static void during_capture(void)
{
    struct CUgraph_st *graph;
    start();
    OK(more.cuStreamCreate(&stream, 1));
    OK(extra.cuStreamBeginCapture_v2(stream, 0));
    OK(load(EMPTY));
    OK(core.cuModuleGetFunction(&function, module, "k"));
    OK(core.cuStreamGetCtx(stream, &context));
    OK(extra.cuStreamEndCapture(stream, &graph));
}

static void shared_memory_past_48_kb(void)
{
    start_with_kernel();
    EQUAL(launch(60000, NULL), 1);
    OK(core.cuFuncSetAttribute(function, CK_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 60000));
    OK(launch(60000, NULL));
}

static void parameter_layout(void)
{
    static const size_t expected[][2] = {{0, 1}, {8, 16}, {24, 2}, {32, 16}, {48, 8}};
    size_t offset;
    size_t size;
    start();
    OK(load(HEAD ".visible .entry k(.param .u8 a, .param .align 0b1000 .b8 b[0x10], .param .u16 c,\n"
                 ".param .align 020 .b8 d[0b10000], .param .u64 e)\n{ ret; }\n"));
    OK(core.cuModuleGetFunction(&function, module, "k"));
    for (size_t i = 0; i < 5; i++) {
        OK(extra.cuFuncGetParamInfo(function, i, &offset, &size));
        CHECK(offset == expected[i][0] && size == expected[i][1]);
    }
    EQUAL(extra.cuFuncGetParamInfo(function, 5, &offset, &size), 1);
}

static bool is_reachable(unsigned long long address)
{
    unsigned long long mapped = 0;
    int device = -1;
    const unsigned result =
        checks.cuPointerGetAttribute(&mapped, CK_CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address);
    EQUAL(checks.cuPointerGetAttribute(&device, CK_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address), result);
    CHECK(result == 1 || (result == 0 && mapped == address && device == 0));
    return result == 0;
}

static unsigned long long from_the_pool(size_t size)
{
    struct CUmemPoolHandle_st *pool;
    unsigned long long address;
    OK(more.cuDeviceGetDefaultMemPool(&pool, 0));
    OK(more.cuMemAllocFromPoolAsync(&address, size, pool, stream));
    return address;
}

static void what_is_known_of_pointers(void)
{
    unsigned long long address;
    void *pinned;
    start();
    OK(more.cuStreamCreate(&stream, 1));
    CHECK(!is_reachable(0) && !is_reachable(1000) && !is_reachable((uintptr_t)&address));
    OK(more.cuMemAlloc_v2(&address, 1000));
    CHECK(is_reachable(address) && is_reachable(address + 999) && !is_reachable(address + 1000));
    OK(more.cuMemFree_v2(address));
    CHECK(!is_reachable(address));
    address = from_the_pool(1000);
    CHECK(is_reachable(address + 999) && !is_reachable(address + 1000));
    OK(more.cuMemFreeAsync(address, stream));
    CHECK(!is_reachable(address));
    OK(extra.cuMemAllocManaged(&address, 4096, 1));
    OK(more.cuMemHostAlloc(&pinned, 4096, 0));
    CHECK(is_reachable(address) && is_reachable((uintptr_t)pinned));
    OK(load(HEAD ".const .u32 gain[3];\n.visible .entry k()\n{ ret; }\n"));
    size_t size = 0;
    OK(core.cuModuleGetGlobal_v2(&address, &size, module, "gain"));
    CHECK(is_reachable(address) && size == 12);
}

static void a_pointers_device_is_known_with_no_context(void)
{
    unsigned long long address;
    int device = -1;
    start();
    OK(more.cuMemAlloc_v2(&address, 1000));
    OK(core.cuCtxSetCurrent(NULL));
    OK(checks.cuPointerGetAttribute(&device, CK_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address));
    EQUAL(device, 0);
}

static void only_the_graph_knows_a_captured_allocation(void)
{
    struct CUgraph_st *graph;
    struct CUgraphNode_st *node;
    struct ck_allocation_node allocation;
    unsigned answer;
    size_t count = 1;
    start();
    OK(more.cuStreamCreate(&stream, 1));
    OK(extra.cuStreamBeginCapture_v2(stream, 0));
    const unsigned long long address = from_the_pool(1000);
    CHECK(!is_reachable(address));
    OK(checks.cuStreamGetCaptureInfo_v2(stream, &answer, NULL, &graph, NULL, NULL));
    EQUAL(answer, CK_CU_STREAM_CAPTURE_STATUS_ACTIVE);
    OK(checks.cuGraphGetNodes(graph, &node, &count));
    OK(checks.cuGraphNodeGetType(node, &answer));
    EQUAL(answer, CK_CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    OK(checks.cuGraphMemAllocNodeGetParams(node, (struct CUDA_MEM_ALLOC_NODE_PARAMS_v1_st *)&allocation));
    CHECK(allocation.address == address && allocation.size == 1000);
    OK(extra.cuStreamEndCapture(stream, &graph));
}

static unsigned make_an_unsafe_call(int which, struct CUevent_st *event)
{
    struct CUmemPoolHandle_st *pool;
    OK(more.cuDeviceGetDefaultMemPool(&pool, 0));
    switch (which) {
    case 0:
        return more.cuMemPoolGetAttribute(pool, CK_CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &id);
    case 1:
        return more.cuMemPoolSetAttribute(pool, CK_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &id);
    case 2:
        return more.cuMemHostAlloc(&(void *){NULL}, 64, 0);
    case 3:
        return more.cuMemAlloc_v2(&id, 64);
    case 4:
        return more.cuEventQuery(event);
    default:
        return more.cuStreamSynchronize(NULL);
    }
}

static void unsafe_calls_end_a_capture_unless_relaxed(void)
{
    struct CUevent_st *event;
    struct CUgraph_st *graph;
    start();
    OK(more.cuStreamCreate(&stream, 1));
    OK(more.cuEventCreate(&event, 0));
    OK(more.cuEventRecord(event, NULL));
    OK(more.cuCtxSynchronize());
    for (int relaxed = 0; relaxed < 2; relaxed++) {
        for (int which = 0; which < 6; which++) {
            OK(extra.cuStreamBeginCapture_v2(stream, 0));
            EQUAL(make_an_unsafe_call(which, event), relaxed ? 0 : 900);
            EQUAL(extra.cuStreamEndCapture(stream, &graph), relaxed ? 0 : 901);
        }
        OK(more.cuThreadExchangeStreamCaptureMode(&(unsigned){CK_CU_STREAM_CAPTURE_MODE_RELAXED}));
    }
    OK(extra.cuStreamBeginCapture_v2(stream, 0));
    EQUAL(more.cuStreamSynchronize(stream), 900);
    EQUAL(extra.cuStreamEndCapture(stream, &graph), 901);
}

static unsigned launch_sized(const char *name, unsigned blocks, cukiln_dim3 block)
{
    OK(core.cuModuleGetFunction(&function, module, name));
    return core.cuLaunchKernel(function, blocks, 1, 1, block.x, block.y, block.z, 0, stream, NULL, NULL);
}

static int attribute(unsigned which)
{
    int value = -1;
    OK(core.cuFuncGetAttribute(&value, which, function));
    return value;
}

static void launch_bounds(void)
{
    start();
    OK(load(EMPTY ".visible .entry most()\n.maxntid 256, 1, 1\n{ ret; }\n"
                  ".visible .entry exact()\n.reqntid 128, 1, 1\n{ ret; }\n"));
    EQUAL(launch_sized("k", 1, (cukiln_dim3){32, 32, 32}), 1);
    EQUAL(launch_sized("k", 1, (cukiln_dim3){1, 1, 128}), 1);
    EQUAL(launch_sized("most", 1, (cukiln_dim3){512, 1, 1}), 1);
    OK(launch_sized("most", 1, (cukiln_dim3){16, 16, 1}));
    EQUAL(attribute(CK_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 256);
    EQUAL(launch_sized("exact", 1, (cukiln_dim3){64, 2, 1}), 1);
    OK(launch_sized("exact", 1, (cukiln_dim3){128, 1, 1}));
    OK(launch_sized("exact", 1, (cukiln_dim3){1, 1, 1}));
    EQUAL(attribute(CK_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 1024);
}

static void a_large_cluster_needs_an_opt_in(void)
{
    const cukiln_dim3 block = {1, 1, 1};
    struct ck_device device;
    struct CUgraph_st *graph;
    start();
    OK(ck_device_by_ordinal(&core, 0, &device));
    if (device.sm != 90) {
        puts("skipped clusters of 16, which need sm_90");
        return;
    }
    OK(load(".version 8.0\n.target sm_90\n.address_size 64\n"
            ".visible .entry k()\n.explicitcluster\n.reqnctapercluster 16, 1, 1\n{ ret; }\n"));
    OK(more.cuStreamCreate(&stream, 1));
    OK(extra.cuStreamBeginCapture_v2(stream, 0));
    EQUAL(launch_sized("k", 16, block), 912);
    EQUAL(extra.cuStreamEndCapture(stream, &graph), 901);
    EQUAL(attribute(CK_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), 16);
    OK(core.cuFuncSetAttribute(function, CK_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    OK(launch_sized("k", 16, block));
    EQUAL(launch_sized("k", 15, block), 912);
}

static void a_green_context_shares_the_primary_one(void)
{
    struct {
        CK_GREEN_ENTRIES(CK_DECLARE_ENTRY)
    } driver;
    struct CUctx_st *green;
    struct CUctx_st *found;
    struct CUgreenCtx_st *handle;
    start_with_kernel();
    if (!make_green_stream(&green, &stream))
        return;
    OK(cukiln_driver_symbol("cuStreamGetCtx_v2", &driver.cuStreamGetCtx_v2));
    OK(core.cuStreamGetCtx(stream, &found));
    CHECK(found == green && green != context);
    OK(driver.cuStreamGetCtx_v2(stream, &found, &handle));
    CHECK(found == context && handle);
    OK(launch(0, stream));
    OK(core.cuCtxSetCurrent(green));
    OK(driver.cuStreamGetCtx_v2(NULL, &found, &handle));
    CHECK(found == context && handle);
}

static void events_that_give_no_time(void)
{
    struct CUevent_st *timed;
    struct CUevent_st *untimed;
    struct CUctx_st *other;
    float milliseconds;
    start();
    OK(more.cuEventCreate(&timed, 0));
    OK(more.cuEventCreate(&untimed, CK_CU_EVENT_DISABLE_TIMING));
    OK(more.cuEventQuery(timed));
    EQUAL(more.cuEventElapsedTime(&milliseconds, timed, timed), 400);
    OK(more.cuEventRecord(timed, NULL));
    OK(more.cuEventRecord(untimed, NULL));
    OK(more.cuEventSynchronize(untimed));
    OK(more.cuEventElapsedTime(&milliseconds, timed, timed));
    EQUAL(more.cuEventElapsedTime(&milliseconds, timed, untimed), 400);
    OK(extra.cuCtxCreate_v2(&other, 0, 0));
    EQUAL(more.cuEventRecord(timed, NULL), 400);
    OK(more.cuStreamWaitEvent(NULL, timed, 0));
}

static void a_fault_shows_at_the_wait_and_stays(void)
{
    start();
    OK(load(HEAD ".visible .entry k()\n{ trap; }\n"));
    OK(launch_sized("k", 1, (cukiln_dim3){1, 1, 1}));
    const unsigned fault = more.cuStreamSynchronize(NULL);
    CHECK(fault >= 700 && fault < 720);
    EQUAL(core.cuCtxGetId(NULL, &id), fault);
}

int main(void)
{
    static const struct gpu_case cases[] = {
        CASE(before_init),
        CASE(no_visible_device),
        CASE(refused_images),
        CASE(jit_disabled),
        CASE(jit_disabled_by_the_short_name),
        CASE(the_long_name_wins_even_if_empty),
        CASE(a_cubin_is_copied_and_ignores_forced_jit),
        CASE(a_thread_with_no_context),
        CASE(another_context_current),
        CASE(after_a_reset),
        CASE(after_the_last_release),
        CASE(a_forked_child),
        CASE(an_early_exit_handler),
        CASE(during_capture),
        CASE(shared_memory_past_48_kb),
        CASE(parameter_layout),
        CASE(what_is_known_of_pointers),
        CASE(a_pointers_device_is_known_with_no_context),
        CASE(only_the_graph_knows_a_captured_allocation),
        CASE(unsafe_calls_end_a_capture_unless_relaxed),
        CASE(launch_bounds),
        CASE(a_large_cluster_needs_an_opt_in),
        CASE(a_green_context_shares_the_primary_one),
        CASE(events_that_give_no_time),
        CASE(a_fault_shows_at_the_wait_and_stays),
    };
    return run_cases(cases, sizeof cases / sizeof *cases);
}
