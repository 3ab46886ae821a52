// Kernels for what only a real GPU can show.
#include <cooperative_groups.h>

__constant__ int addend;
__device__ int counter;

extern "C" __global__ void count()
{
    atomicAdd(&counter, addend);
}

extern "C" __global__ void last_shared(int words, int *out)
{
    extern __shared__ volatile int shared[];
    shared[words - 1] = words;
    *out = shared[words - 1];
}

extern "C" __global__ void all_blocks(int *arrived, int *out)
{
    if (threadIdx.x == 0)
        atomicAdd(arrived, 1);
    cooperative_groups::this_grid().sync();
    if (threadIdx.x == 0 && blockIdx.x == 0)
        *out = *arrived;
}

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void cluster_size(int *out)
{
    *out = cooperative_groups::this_cluster().num_blocks();
}
#endif

extern "C" __global__ void spin(volatile int *stop)
{
    while (!*stop) {
    }
}

struct Pair {
    char tag;
    double value;
};
struct alignas(64) Wide {
    int values[32];
};

namespace ns
{
template <class T> __global__ void mixed(char a, Pair b, short c, float4 d, Wide e, T *out)
{
    *out = a + b.tag + b.value + c + d.w + e.values[31];
}
template __global__ void mixed<int>(char, Pair, short, float4, Wide, int *);
} // namespace ns
