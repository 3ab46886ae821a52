// The parts of the language that depend on the compiler's macros, names or paths.
#include <assert.h>
#include <stdio.h>

__managed__ int managed_count = 3;
__constant__ float weights[4] = {1, 2, 3, 4};
static __device__ int calls;

namespace
{
__device__ __noinline__ float blend(float x, int i)
{
    calls++;
    return x / weights[i & 3] + sqrtf(x) * x + __sinf(x);
}
} // namespace

extern "C" __global__ void report(float *x, int n)
{
    __shared__ float tile[32];
    assert(n > 0);
    tile[threadIdx.x] = blend(x[threadIdx.x], n);
    __syncthreads();
    x[threadIdx.x] = tile[n] * expf(x[n]) + (float)atomicAdd(&managed_count, calls);
    printf("%s:%d %d\n", __FILE__, __LINE__, __CUDA_ARCH__);
}

extern "C" __global__ void macros(int *out)
{
#ifdef __CUDA_ARCH_SPECIFIC__
    out[0] = __CUDA_ARCH_SPECIFIC__;
#endif
#ifdef __CUDA_ARCH_FAMILY_SPECIFIC__
    out[1] = __CUDA_ARCH_FAMILY_SPECIFIC__;
#endif
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) || \
    defined(__CUDA_ARCH_FEAT_SM120_ALL)
    out[2] = 1;
#endif
#ifdef __CUDA_ARCH_LIST__
    out[3] = __CUDA_ARCH_LIST__;
#endif
#ifdef __CUDACC_DEBUG__
    out[4] = 1;
#endif
#ifdef __CUDACC_EXTENDED_LAMBDA__
    out[5] = 1;
#endif
#ifdef __OPTIMIZE__
    out[6] = 1;
#endif
#ifdef CHOSEN
    out[7] = CHOSEN;
#endif
    out[8] = __cplusplus;
}
