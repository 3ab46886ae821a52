#include "program.h"

#include <cstdlib>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static first_use_fn *fresh_modules[2][64];
static int fresh_counts[2];

int add_fresh_module(first_use_fn *first_use, bool per_thread_stream)
{
    fresh_modules[per_thread_stream][fresh_counts[per_thread_stream]] = first_use;
    return fresh_counts[per_thread_stream]++;
}

static __global__ void other(int *out)
{
    *out = 1;
}
const void *other_kernel = (const void *)other;

static int *new_zero()
{
    int *value;
    cudaMalloc(&value, sizeof *value);
    cudaMemset(value, 0, sizeof *value);
    return value;
}

// Start-up must leave the process free to fork.
static void run_fork()
{
    if (fork() == 0) {
        int *value = new_zero();
        other<<<1, 1>>>(value);
        printf("child: %d\n", fetch(value));
        exit(0);
    }
    int status;
    wait(&status);
    printf("child's status: %d\n", status);
}

static void run_capture()
{
    int *value = new_zero();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    launch_in_capture(stream, value);
    const cudaError_t ended = cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, stream);
    cudaGraphLaunch(exec, stream);
    printf("capture: %s, %d\n", cudaGetErrorName(ended), fetch(value));
}

static pthread_barrier_t barrier;

static void *race(void *sum)
{
    cudaFree(nullptr);
    pthread_barrier_wait(&barrier);
    launch_in_thread((int *)sum);
    return nullptr;
}

static void run_threads()
{
    int *sum = new_zero();
    pthread_t threads[16];
    pthread_barrier_init(&barrier, nullptr, 16);
    for (pthread_t &thread : threads)
        pthread_create(&thread, nullptr, race, sum);
    for (pthread_t &thread : threads)
        pthread_join(thread, nullptr);
    printf("threads: %d\n", fetch(sum));
}

// It is made before the runtime starts, and so is destroyed after the runtime's own exit handlers have run.
static struct Farewell {
    ~Farewell()
    {
        printf("destructor: %s\n", cudaGetErrorName(cudaFree(nullptr)));
        launch_in_destructor();
    }
} farewell;

int main()
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    run_fork();
    if (run_managed)
        run_managed();
    run_shared_template();
    run_libraries();
    if (run_relocatable)
        run_relocatable();
    run_capture();
    run_threads();
    for (int stream = 0; stream < 2; stream++) {
        int call = 0;
        while (call < fresh_counts[stream] && fresh_modules[stream][call](call))
            call++;
        printf("%d calls%s\n", call,
               call == fresh_counts[stream] ? ", and too few modules for the rest" : "");
    }
    printf("reset: %s\n", cudaGetErrorName(cudaDeviceReset()));
    run_libraries();
    run_capture();
    atexit(launch_at_exit);
}
