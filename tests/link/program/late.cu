// Modules whose first use comes at an awkward time. It is compiled once for each value of PART.
#include "program.h"

// Each part has other code for this one instance. Where its stub is a weak symbol, the first to register
// wins.
template <int N> __global__ void add(int *value)
{
    atomicAdd(value, N * OWN_FACTOR);
}

static __global__ void add_one(int *value)
{
    atomicAdd(value, 1);
}

#if PART == 1
void launch_in_capture(cudaStream_t stream, int *value)
{
    add_one<<<1, 3, 0, stream>>>(value);
    add<10><<<1, 1, 0, stream>>>(value);
}
#elif PART == 2
void run_shared_template()
{
    int *value;
    cudaMalloc(&value, sizeof *value);
    cudaMemset(value, 0, sizeof *value);
    add_one<<<1, 1>>>(value);
    add<10><<<1, 1>>>(value);
    printf("shared template: %d\n", fetch(value));
}
#elif PART == 3
void launch_in_thread(int *sum)
{
    void *arguments[] = {&sum};
    cudaLaunchKernel((void *)add_one, 1, 1, arguments);
}
#else
#if PART == 4
void launch_at_exit()
#else
void launch_in_destructor()
#endif
{
    int *value = nullptr;
    const cudaError_t allocated = cudaMalloc(&value, sizeof *value);
    cudaMemset(value, 0, sizeof *value);
    add_one<<<1, 2>>>(value);
    const cudaError_t launched = cudaGetLastError();
    printf("at exit: %s, %s, %d\n", cudaGetErrorName(allocated), cudaGetErrorName(launched), fetch(value));
}
#endif
