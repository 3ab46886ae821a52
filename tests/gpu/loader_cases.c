/* The loader's calls on a real GPU. A table, and the folder of kept PTX, are beside this program. */
#include "gpu/check.h"

#include "demo.h"
#include "kept.h"
#include "real.h"

#include <cukiln/rtc.h>

#include <libgen.h>
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

static const cukiln_launch_config one = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
static char table_path[4200];
static char kept_folder[4200];
static cukiln_runtime *runtime;
static cukiln_runtime_info info;
static cukiln_buffer out;

static void open_with(cukiln_options options)
{
    options.size = sizeof options;
    OK(cukiln_open_file(&real_table, table_path, &options, &runtime));
    OK(cukiln_info(runtime, &info));
    OK(cukiln_alloc_zeroed(runtime, NULL, 8, &out));
}

static void open_plainly(void)
{
    open_with((cukiln_options){0});
}

static int first_int(const cukiln_buffer *buffer)
{
    int value = 0;
    OK(cukiln_copy_to_host(runtime, NULL, buffer, 0, &value, sizeof value));
    return value;
}

static cukiln_buffer variable(const char *name)
{
    cukiln_buffer buffer = {0};
    OK(cukiln_global(runtime, REAL_FEATURES, name, &buffer.address, &buffer.size));
    return buffer;
}

static void identities_are_what_runs(void)
{
    cukiln_identity identity;
    cukiln_identity loaded;
    char report[4000];
    OK(cukiln_open(&demo_table, &(cukiln_options){.size = sizeof(cukiln_options), .tier_limit = {75, 0}},
                   &runtime));
    OK(cukiln_resolve(runtime, DEMO_PROBE, &identity));
    cukiln_close(runtime);
    OK(cukiln_open(&demo_table, &(cukiln_options){.size = sizeof(cukiln_options), .force_ptx_jit = true},
                   &runtime));
    OK(cukiln_effective(runtime, &identity));
    OK(cukiln_load(runtime, &identity));
    OK(cukiln_alloc(runtime, NULL, 4, &out));
    OK(CUKILN_LAUNCH(runtime, DEMO_PROBE_ARCH, &one, out.address));
    EQUAL(first_int(&out), 750);
    OK(cukiln_loaded(runtime, DEMO_PROBE, &loaded));
    CHECK(loaded.kind == CUKILN_KIND_PTX && memcmp(&loaded, &identity, sizeof loaded) == 0);
    CHECK(cukiln_report(runtime, report, sizeof report) > 0 && strstr(report, "loaded compute_75.ptx"));
    cukiln_close(runtime);
}

static void names_variables_and_parameters(void)
{
    cukiln_kernel kernel;
    cukiln_area area;
    struct CUmod_st *module;
    struct CUfunc_st *functions[2];
    open_plainly();
    const cukiln_buffer addend = variable("addend");
    const cukiln_buffer counter = variable("counter");
    OK(cukiln_copy_to_device(runtime, NULL, &addend, 0, &(int){5}, sizeof(int)));
    OK(CUKILN_LAUNCH(runtime, REAL_FEATURES_COUNT, &one));
    EQUAL(first_int(&counter), 5);
    OK(cukiln_area_named(runtime, "features", &area));
    OK(cukiln_module(runtime, area, &module));
    OK(core.cuModuleGetFunction(&functions[0], module, "count"));
    OK(cukiln_function_named(runtime, "features", "count", &functions[1]));
    CHECK(functions[0] == functions[1]);

    const struct {
        char tag;
        double value;
    } pair = {2, 4};
    const float four[4] = {[3] = 16};
    const int wide[32] = {[31] = 32};
    OK(cukiln_kernel_named(runtime, "features", "ns::mixed<int>", &kernel));
    OK(CUKILN_LAUNCH(runtime, kernel, &one, (char){1}, pair, (short){8}, four, wide, out.address));
    EQUAL(first_int(&out), 63);
}

static void shared_memory_cooperation_and_clusters(void)
{
    open_plainly();
    cukiln_launch_config config = one;
    config.shared_bytes = (info.sm >= 80 ? 96U : 64U) * 1024;
    OK(CUKILN_LAUNCH(runtime, REAL_FEATURES_LAST_SHARED, &config, (int){(int)config.shared_bytes / 4},
                     out.address));
    EQUAL(first_int(&out), config.shared_bytes / 4);
    config.shared_bytes = 1 << 20;
    EQUAL(CUKILN_LAUNCH(runtime, REAL_FEATURES_LAST_SHARED, &config, (int){1}, out.address),
          CUKILN_ERROR_SHARED_MEMORY);

    config = one;
    config.cooperative = true;
    OK(cukiln_block_size(runtime, REAL_FEATURES_ALL_BLOCKS, 0, &config.block.x, &config.grid.x));
    OK(CUKILN_LAUNCH(runtime, REAL_FEATURES_ALL_BLOCKS, &config, (uint64_t){out.address + 4}, out.address));
    EQUAL(first_int(&out), config.grid.x);

    if (info.sm < 90)
        puts("skipped clusters, which need sm_90");
    for (uint32_t blocks = 4; info.sm >= 90 && blocks <= (info.sm == 90 ? 16U : 4U); blocks *= 4) {
        config = (cukiln_launch_config){.grid = {16, 1, 1}, .block = {1, 1, 1}, .cluster = {blocks, 1, 1}};
        OK(CUKILN_LAUNCH(runtime, REAL_FEATURES_CLUSTER_SIZE, &config, out.address));
        EQUAL(first_int(&out), blocks);
    }
}

static void a_borrowed_context_and_its_streams(void)
{
    struct CUctx_st *own;
    cukiln_runtime *primary;
    cukiln_launch_config config = one;
    OK(cukiln_driver_start(NULL));
    OK(extra.cuCtxCreate_v2(&own, 0, 0));
    open_with((cukiln_options){.context = own, .require_current = true});
    OK(cukiln_stream_create(runtime, &config.stream));
    OK(CUKILN_LAUNCH(runtime, REAL_FEATURES_COUNT, &config));
    OK(cukiln_open(&demo_table, NULL, &primary));
    EQUAL(CUKILN_LAUNCH(primary, DEMO_PROBE_ARCH, &config, out.address), CUKILN_ERROR_WRONG_DEVICE);
    EQUAL(cukiln_free(primary, NULL, &out), CUKILN_ERROR_WRONG_DEVICE);
    OK(cukiln_bind(runtime)); /* those two put its context back */
    OK(cukiln_bind(primary));
    EQUAL(cukiln_bind(runtime), CUKILN_ERROR_NOT_CURRENT);
    cukiln_close(runtime);
    cukiln_close(primary);
    OK(core.cuCtxGetId(own, &(unsigned long long){0}));
    OK(core.cuCtxGetCurrent(&own));
    CHECK(!own);
}

static void as_the_child(void)
{
    EQUAL(CUKILN_LAUNCH(runtime, REAL_FEATURES_COUNT, &one), CUKILN_ERROR_FORKED);
    cukiln_close(runtime);
    EQUAL(cukiln_open(&demo_table, NULL, &runtime), CUKILN_ERROR_FORKED);
    _exit(0);
}

static void close_at_exit(void)
{
    EQUAL(cukiln_bind(runtime), CUKILN_ERROR_SHUTDOWN);
    cukiln_close(runtime);
}

static void fork_reset_and_exit(void)
{
    OK(atexit(close_at_exit));
    open_with((cukiln_options){.preload_all = true});
    OK(in_child(as_the_child));
    OK(extra.cuDevicePrimaryCtxReset_v2(0));
    EQUAL(CUKILN_LAUNCH(runtime, REAL_FEATURES_COUNT, &one), CUKILN_ERROR_RESET);
    cukiln_close(runtime);
    open_plainly();
    OK(CUKILN_LAUNCH(runtime, REAL_FEATURES_COUNT, &one));
    OK(cukiln_synchronize(runtime));
}

/* A lookup that had to load would wait for the spinning kernel, until the case's alarm. */
static void a_preloaded_lookup_does_not_wait_for_a_running_kernel(void)
{
    cukiln_runtime *second;
    void *stop;
    cukiln_launch_config config = one;
    open_plainly();
    OK(cukiln_open(&demo_table, NULL, &second));
    OK(cukiln_preload(second, (cukiln_area[]){DEMO_VECTOR, DEMO_PROBE}, 2));
    OK(more.cuMemHostAlloc(&stop, sizeof(int), 0));
    *(volatile int *)stop = 0;
    OK(cukiln_stream_create_nonblocking(runtime, &config.stream));
    OK(CUKILN_LAUNCH(runtime, REAL_FEATURES_SPIN, &config, stop));
    OK(CUKILN_LAUNCH(second, DEMO_PROBE_ARCH, &one, out.address));
    CHECK(first_int(&out) >= 750);
    OK(cukiln_pool_usage(runtime, &(cukiln_pool_figures){0}));
    *(volatile int *)stop = 1;
    OK(cukiln_stream_synchronize(runtime, config.stream));
    OK(cukiln_stream_destroy(runtime, config.stream));
}

static void devices_pools_and_uploads(void)
{
    enum {
        BYTES = 200 << 20,
        PIECES = 400
    };
    int32_t count;
    int active;
    cukiln_device_info device;
    OK(cukiln_device_count(&count));
    OK(cukiln_device_query(0, &device));
    OK(core.cuDevicePrimaryCtxGetState(0, &(unsigned){0}, &active));
    CHECK(count >= 1 && !active && device.multiprocessors > 0 && device.total_memory > BYTES &&
          device.name[0]);

    cukiln_buffer buffer;
    cukiln_uploader *uploader;
    cukiln_pool_figures figures;
    cukiln_transfer transfers[PIECES];
    uint32_t *host = malloc(BYTES);
    uint32_t *back = malloc(BYTES);
    CHECK(host && back);
    for (uint32_t i = 0; i < BYTES / 4; i++)
        host[i] = i * 2654435761U;
    for (size_t i = 0; i < PIECES; i++) { /* of growing, odd sizes */
        const size_t from = BYTES * i * i / PIECES / PIECES;
        transfers[i] = (cukiln_transfer){&buffer, from, (char *)host + from,
                                         BYTES * (i + 1) * (i + 1) / PIECES / PIECES - from};
    }
    open_plainly();
    OK(cukiln_pool_set_release_threshold(runtime, 1 << 30));
    OK(cukiln_uploader_create(runtime, 0, &uploader));
    OK(cukiln_alloc_zeroed(runtime, cukiln_thread_stream(), BYTES, &buffer));
    OK(cukiln_upload(uploader, cukiln_thread_stream(), transfers, PIECES));
    OK(cukiln_copy_to_host(runtime, cukiln_thread_stream(), &buffer, 0, back, BYTES));
    OK(memcmp(host, back, BYTES));
    cukiln_uploader_destroy(uploader);
    OK(cukiln_free(runtime, cukiln_thread_stream(), &buffer));
    OK(cukiln_synchronize(runtime));
    OK(cukiln_pool_usage(runtime, &figures));
    CHECK(!device.memory_pools ||
          (figures.used < BYTES && figures.used_peak >= BYTES && figures.held >= BYTES));
    free(host);
    free(back);
}

static void *launch_across_areas(void *total)
{
    const cukiln_launch_config config = {
        .grid = {1, 1, 1}, .block = {32, 1, 1}, .stream = cukiln_thread_stream()};
    cukiln_buffer own;
    OK(cukiln_alloc_zeroed(runtime, config.stream, 4, &own));
    for (int i = 0; i < 200; i++) {
        OK(CUKILN_LAUNCH(runtime, DEMO_PROBE_ARCH, &config, own.address));
        OK(CUKILN_LAUNCH(runtime, DEMO_REDUCE_SUM, &config, (int){1}, own.address, *(uint64_t *)total));
        OK(CUKILN_LAUNCH(runtime, DEMO_VECTOR_SCALE_F32, &config, (int){1}, (float){0}, own.address));
    }
    OK(cukiln_free(runtime, config.stream, &own));
    OK(cukiln_stream_synchronize(runtime, config.stream));
    return NULL;
}

static void sixty_four_threads(void)
{
    pthread_t threads[64];
    cukiln_identity identity;
    OK(cukiln_open(&demo_table, NULL, &runtime));
    OK(cukiln_alloc_zeroed(runtime, NULL, 4, &out));
    OK(cukiln_synchronize(runtime));
    for (size_t i = 0; i < 64; i++)
        OK(pthread_create(&threads[i], NULL, launch_across_areas, &out.address));
    for (size_t i = 0; i < 64; i++)
        OK(pthread_join(threads[i], NULL));
    OK(cukiln_loaded(runtime, DEMO_PROBE, &identity));
    EQUAL(first_int(&out), 64 * 200 * identity.tier.number * 10);
}

static void a_thousand_cycles_keep_memory_flat(void)
{
    uint64_t device[2];
    size_t host[2];
    open_plainly(); /* holds the context, which would hide a leak if it were destroyed each time */
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < (round ? 1000 : 50); i++) {
            cukiln_runtime *cycle;
            OK(cukiln_open(&demo_table,
                           &(cukiln_options){.size = sizeof(cukiln_options), .preload_all = true}, &cycle));
            OK(CUKILN_LAUNCH(cycle, DEMO_PROBE_ARCH, &one, out.address));
            OK(cukiln_synchronize(cycle));
            cukiln_close(cycle);
        }
        OK(cukiln_device_memory(runtime, &device[round], &(uint64_t){0}));
        host[round] = mallinfo2().uordblks;
    }
    printf("over 1000 cycles the heap grew by %lld bytes, and device memory by %lld\n",
           (long long)host[1] - (long long)host[0], (long long)device[0] - (long long)device[1]);
    CHECK(host[1] < host[0] + 256000 && device[1] + (2 << 20) > device[0]);
}

static void source_compiled_at_run_time(void)
{
    const cukiln_rtc_options options = {
        .size = sizeof options,
        .source = "template <int N> __global__ void put(int *p) { *p = N * __CUDA_ARCH__; }",
        .instantiate = (cukiln_rtc_instance[]){{"twice", "put<2>"}, {NULL, NULL}},
        .no_cache = true,
    };
    cukiln_rtc_program *program;
    cukiln_kernel kernel;
    OK(cukiln_rtc_compile(&options, &program));
    CHECK(!cukiln_rtc_was_cached(program));
    for (int jit = 0; jit < 2; jit++) {
        const cukiln_blob *bytes = cukiln_rtc_table(program)->areas;
        OK(cukiln_open_bytes(cukiln_rtc_table(program), bytes->bytes, bytes->size,
                             &(cukiln_options){.size = sizeof(cukiln_options), .force_ptx_jit = jit},
                             &runtime));
        OK(cukiln_info(runtime, &info));
        OK(cukiln_alloc_zeroed(runtime, NULL, 4, &out));
        OK(cukiln_kernel_named(runtime, "rtc", "twice", &kernel));
        OK(CUKILN_LAUNCH(runtime, kernel, &one, out.address));
        EQUAL(first_int(&out), info.sm * 20);
        cukiln_close(runtime);
    }
    cukiln_rtc_free(program);
}

static void forced_jit_runs_kept_ptx(void)
{
    cukiln_identity identity;
    setenv("CUKILN_PTX_DIR", kept_folder, 1);
    OK(cukiln_open(&kept_table, &(cukiln_options){.size = sizeof(cukiln_options), .force_ptx_jit = true},
                   &runtime));
    OK(cukiln_alloc_zeroed(runtime, NULL, 4, &out));
    OK(CUKILN_LAUNCH(runtime, KEPT_ANSWER_ANSWER, &one, out.address));
    EQUAL(first_int(&out), 42);
    OK(cukiln_loaded(runtime, KEPT_ANSWER, &identity));
    EQUAL(identity.kind, CUKILN_KIND_PTX);
}

int main(void)
{
    static const struct gpu_case cases[] = {
        CASE(identities_are_what_runs),
        CASE(names_variables_and_parameters),
        CASE(shared_memory_cooperation_and_clusters),
        CASE(a_borrowed_context_and_its_streams),
        CASE(fork_reset_and_exit),
        CASE(a_preloaded_lookup_does_not_wait_for_a_running_kernel),
        CASE(devices_pools_and_uploads),
        CASE(sixty_four_threads),
        CASE(a_thousand_cycles_keep_memory_flat),
        CASE(source_compiled_at_run_time),
        CASE(forced_jit_runs_kept_ptx),
    };
    char self[4096] = "";
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    const char *folder = dirname(self);
    snprintf(table_path, sizeof table_path, "%s/real.cukiln", folder);
    snprintf(kept_folder, sizeof kept_folder, "%s/kept", folder);
    return run_cases(cases, sizeof cases / sizeof *cases);
}
