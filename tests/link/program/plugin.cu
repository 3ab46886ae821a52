// A plug-in, which is compiled once for each value of PART. Each has other code for one instance of a
// template.
#include "program.h"

template <int N> __global__ void shared_instance(int *value)
{
    atomicAdd(value, N * OWN_FACTOR);
}

static __global__ void own(int *value)
{
    atomicAdd(value, PART);
}

extern "C" void plugin_run()
{
    int *value;
    cudaMalloc(&value, sizeof *value);
    cudaMemset(value, 0, sizeof *value);
    own<<<1, 1>>>(value);
    shared_instance<10><<<1, 1>>>(value);
    const cudaError_t launched = cudaGetLastError();
    printf("plug-in %d: %s, %d\n", PART, cudaGetErrorName(launched), fetch(value));
    cudaFree(value);
}
