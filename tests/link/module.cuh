// A module for the tests with the fake runtime. Its includer defines NAME, which ends the name of each
// function.
#include <cstdio>

#define JOIN(verb, name) verb##_##name
#define EXPAND(verb, name) JOIN(verb, name)
#define NAMED(verb) EXPAND(verb, NAME)

static __device__ int NAMED(variable)[WORDS] = {1};

static __global__ void NAMED(kernel)(int *out)
{
    *out = NAMED(variable)[*out];
}

// Every module has other code for this one instance, whose stub is a weak symbol.
template <int N> __global__ void instance(int *out)
{
    *out = N * NAMED(variable)[0];
}

static void report(cudaError_t error)
{
    if (error)
        printf("error %d\n", error);
}

// The dynamic linker gives all libraries the first one's copy of this.
inline __attribute__((noinline)) void launch_for(const void *kernel)
{
    report(cudaLaunchKernel(kernel, 1, 1, nullptr));
}

extern "C" {
const void *NAMED(kernel_of) = (const void *)NAMED(kernel);
const void *NAMED(variable_of) = &NAMED(variable);

void NAMED(run)()
{
    NAMED(kernel)<<<1, 1>>>(nullptr);
    report(cudaGetLastError());
}

void NAMED(instance)()
{
    instance<2><<<1, 1>>>(nullptr);
}

void NAMED(merged)()
{
    launch_for(NAMED(kernel_of));
}

void NAMED(copy)()
{
    const int value = 0;
    report(cudaMemcpyToSymbol(NAMED(variable), &value, sizeof value));
}

void NAMED(switch)()
{
    cudaSetDevice(1);
}
}
