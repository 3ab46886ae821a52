// A program for a real GPU, whose output must be the same whether or not cukiln links it.
// tests/link/on_gpu.py builds and compares the two.
#pragma once

#include <cstdio>
#include <cuda_runtime.h>

// Makes its module's first use by the call of this number, and prints the result. False past the last call.
typedef bool first_use_fn(int call);

// first_use.cu is linked many times over, so that each call has a fresh module.
int add_fresh_module(first_use_fn *first_use, bool per_thread_stream);

void run_libraries();
void run_shared_template();
void launch_in_thread(int *sum);
void launch_in_capture(cudaStream_t stream, int *value);
void launch_at_exit();
void launch_in_destructor();

// A program may be linked without these.
__attribute__((weak)) void run_managed();
__attribute__((weak)) void run_relocatable();

// When two modules register one template's instance, CUDA 13 keeps the first. CUDA 12 may keep either, so
// there every part gives it the same code.
#define OWN_FACTOR (CUDART_VERSION >= 13000 ? PART : 1)

#ifdef LARGE // a cubin of this size is hashed while the driver loads it
static __device__ char ballast[1 << 16] = {1};
#endif

inline int fetch(const int *device)
{
    int value = -1;
    cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}
