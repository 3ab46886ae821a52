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
    CK_EACH (const struct ck_artifact, artifact, area.artifacts) {
        const bool wanted =
            runnable ? ck_cubin_runs_on(artifact->sm, device.sm) : artifact->sm / 10 != device.sm / 10;
        if (!image && artifact->kind == CUKILN_KIND_CUBIN && wanted) {
            *size = artifact->size;
            struct ck_memory unpacked;
            OK(ck_unpack(&area, artifact, &unpacked));
            image = malloc(*size + 1);
            CHECK(image);
            memcpy(image, unpacked.bytes, *size + 1);
            ck_memory_free(&unpacked);
        }
    }
    ck_area_free(&area);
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
    OK(load(HEAD ".visible .entry k(.param .u8 a, .param .align 8 .b8 b[16], .param .u16 c,\n"
                 ".param .align 16 .b8 d[16], .param .u64 e)\n{ ret; }\n"));
    OK(core.cuModuleGetFunction(&function, module, "k"));
    for (size_t i = 0; i < 5; i++) {
        OK(extra.cuFuncGetParamInfo(function, i, &offset, &size));
        CHECK(offset == expected[i][0] && size == expected[i][1]);
    }
    EQUAL(extra.cuFuncGetParamInfo(function, 5, &offset, &size), 1);
}

int main(void)
{
    static const struct gpu_case cases[] = {
        CASE(before_init),
        CASE(no_visible_device),
        CASE(refused_images),
        CASE(jit_disabled),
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
    };
    return run_cases(cases, sizeof cases / sizeof *cases);
}
