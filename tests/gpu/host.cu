// Kernels and variables for the checks of a launch, its attributes, and lookups by source name.
namespace ns
{
__constant__ int gain;
}
namespace
{
__device__ int hidden;
__device__ int twice(int x)
{
    return 2 * x;
}
} // namespace
static __device__ int internal;
__managed__ int managed;

template <int (*F)(int), class T, unsigned N = 3> __global__ void map(T *out)
{
    hidden = F(ns::gain);
    internal = N;
    managed = 7;
    *out = hidden + internal;
}
template __global__ void map<twice, int>(int *);

extern "C" __global__ void store(int *out, long long index, int value)
{
    if (out)
        out[index] = value;
}

extern "C" __global__ void allocate(void **out)
{
    *out = malloc(64);
}

extern "C" __global__ void store_late(int *out)
{
    const long long start = clock64();
    while (clock64() - start < 200000000) {
    }
    *out = 5;
}

extern "C" __global__ void await(volatile int *stop)
{
    while (!*stop) {
    }
}

extern "C" __global__ void __launch_bounds__(256) bounded(int *out)
{
    __shared__ volatile int cells[100];
    cells[threadIdx.x % 100] = 1;
    *out = cells[0];
}

#if __CUDA_ARCH__ >= 900
extern "C" __global__ void __cluster_dims__(16) clustered(int *out)
{
    *out = __clusterSizeInBlocks();
}

#if __CUDACC_VER_MAJOR__ >= 13
extern "C" __global__ void __block_size__((128, 1, 1), (2, 1, 1)) in_pairs(int *out)
#else
extern "C" __global__ void __cluster_dims__(2) in_pairs(int *out)
#endif
{
    *out = gridDim.x;
}

// Says in cells[1] whether the next kernel of the stream set cells[0] while this one ran.
extern "C" __global__ void await_dependent(volatile int *cells)
{
    cudaTriggerProgrammaticLaunchCompletion();
    const long long start = clock64();
    while (!cells[0] && clock64() - start < 2000000000) {
    }
    cells[1] = cells[0];
}
#endif
