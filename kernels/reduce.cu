static __device__ int warp_sum(int value)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_add_sync(~0u, value); // one redux instruction
#else
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
#endif
}

// Adds the elements to *total. Blocks must be whole warps.
extern "C" __global__ void sum(int n, const int *x, int *total)
{
    int partial = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        partial += x[i];
    partial = warp_sum(partial);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, partial);
}
