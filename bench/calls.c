/* A warm lookup, a typed launch, an upload and a fill, each in turns with its peer. Prints "NAME OURS PEER"
 * for every turn, in seconds a call. */
#include "corpus_launch.h"
#include "timing.h"

#include <cukiln/device.h>

#include <pthread.h>

enum {
    TURNS = 15,
    LOOKUPS = 2000000,
    LAUNCHES = 500, /* few enough that the queue never fills, so the host's work is what is timed */
    THREADS = 16,
    UPLOAD_BYTES = 1 << 30
};

static cukiln_runtime *runtime;
static CUcontext context;
static CUmodule module;

/* By this thread's own clock, so that waiting for a processor does not count. */
static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *time_lookups(void *result)
{
    CUfunction function;
    const double start = thread_seconds();
    for (int i = 0; i < LOOKUPS; i++)
        MUST(cukiln_function(runtime, CORPUS_UNARY_NEG_F32, &function));
    *(double *)result = (thread_seconds() - start) / LOOKUPS;
    return NULL;
}

/* The one driver call that a lookup makes. What threads cost it, sharing cores say, is the machine's doing.
 */
static void *time_questions(void *result)
{
    unsigned long long id;
    MUST(cuCtxSetCurrent(context));
    const double start = thread_seconds();
    for (int i = 0; i < LOOKUPS; i++)
        MUST(cuCtxGetId(NULL, &id));
    *(double *)result = (thread_seconds() - start) / LOOKUPS;
    return NULL;
}

static void *time_arithmetic(void *result)
{
    volatile unsigned lanes[4] = {0};
    const double start = thread_seconds();
    for (unsigned i = 0; i < LOOKUPS * 10; i++)
        lanes[i % 4] = i * 3;
    *(double *)result = (thread_seconds() - start) / LOOKUPS + lanes[0] * 0.0;
    return NULL;
}

static void many_against_one(const char *name, void *(*time)(void *))
{
    pthread_t threads[THREADS];
    double each[THREADS];
    double sum = 0;
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&threads[i], NULL, time, &each[i]));
    for (int i = 0; i < THREADS; i++) {
        MUST(pthread_join(threads[i], NULL));
        sum += each[i];
    }
    time(&each[0]);
    printf("%s %g %g\n", name, sum / THREADS, each[0]);
}

static void lookups(void)
{
    CUfunction function;
    double ours;
    time_lookups(&ours);
    const double start = thread_seconds();
    for (int i = 0; i < LOOKUPS; i++)
        MUST(cuCtxSetCurrent(context) | cuModuleGetFunction(&function, module, "neg_f32"));
    printf("lookup %g %g\n", ours, (thread_seconds() - start) / LOOKUPS);
    many_against_one("threads", time_lookups);
    many_against_one("questions", time_questions);
    many_against_one("arithmetic", time_arithmetic);
}

static void launches(CUstream stream, const cukiln_buffer *buffer)
{
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {32, 1, 1}, .stream = stream};
    float *address = cukiln_pointer(buffer);
    uint64_t count = 1;
    struct layout layout = ONE_ELEMENT;
    void *values[] = {&address, &address, &count, &layout};
    CUfunction function;
    MUST(cukiln_function(runtime, CORPUS_UNARY_NEG_F32, &function));
    double times[2] = {0};
    for (int half = 0; half < 4; half++) { /* ours, the peer, the peer, ours */
        const int peer = half == 1 || half == 2;
        const double start = seconds();
        for (int i = 0; i < LAUNCHES; i++)
            MUST(peer ? (int)cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, values, NULL)
                      : (int)corpus_unary_neg_f32(runtime, &config, address, address, count,
                                                  CUKILN_ARGUMENT(layout)));
        times[peer] += (seconds() - start) / LAUNCHES / 2;
        MUST(cuStreamSynchronize(stream));
    }
    printf("launch %g %g\n", times[0], times[1]);
}

/* Sizes run through the powers of two from 4 KB to 64 MB. */
static void uploads(CUstream stream, const cukiln_buffer *buffer)
{
    static cukiln_transfer transfers[256];
    size_t count = 0;
    char *host = malloc(UPLOAD_BYTES);
    MUST(!host);
    memset(host, 1, UPLOAD_BYTES);
    for (size_t at = 0; at < UPLOAD_BYTES; at += transfers[count++].size) {
        const size_t size = (size_t)4096 << count * 7 % 15;
        transfers[count] =
            (cukiln_transfer){buffer, at, host + at, size < UPLOAD_BYTES - at ? size : UPLOAD_BYTES - at};
    }
    const double making = seconds();
    cukiln_uploader *uploader;
    MUST(cukiln_uploader_create(runtime, 0, &uploader));
    const double made = seconds() - making;
    for (int turn = 0; turn < TURNS; turn++) {
        const double start = seconds();
        MUST(cukiln_upload(uploader, stream, transfers, count) || cuStreamSynchronize(stream));
        const double middle = seconds();
        for (size_t i = 0; i < count; i++)
            MUST(cuMemcpyHtoDAsync(buffer->address + transfers[i].offset, transfers[i].host,
                                   transfers[i].size, stream));
        MUST(cuStreamSynchronize(stream));
        const double peer = seconds() - middle;
        printf("upload %g %g\nupload_once %g %g\n", middle - start, peer, middle - start + made, peer);
    }
    cukiln_uploader_destroy(uploader);
    free(host);
}

static double time_fill(CUstream stream, const cukiln_buffer *buffer, size_t width)
{
    const double start = seconds();
    MUST(cukiln_fill(runtime, stream, buffer, 0, UPLOAD_BYTES, "12345678", width) ||
         cuStreamSynchronize(stream));
    return seconds() - start;
}

int main(void)
{
    CUstream stream;
    cukiln_buffer buffer;
    context = ready_context();
    MUST(cukiln_open(&corpus_table, NULL, &runtime));
    MUST(cukiln_module(runtime, CORPUS_UNARY, &module));
    MUST(cukiln_stream_create(runtime, &stream));
    MUST(cukiln_alloc_zeroed(runtime, stream, UPLOAD_BYTES, &buffer));
    for (int turn = 0; turn < TURNS; turn++)
        lookups();
    for (int turn = 0; turn < TURNS * 20; turn++)
        launches(stream, &buffer);
    uploads(stream, &buffer);
    for (int turn = 0; turn < TURNS; turn++)
        printf("fill %g %g\n", time_fill(stream, &buffer, 8), time_fill(stream, &buffer, 4));
}
