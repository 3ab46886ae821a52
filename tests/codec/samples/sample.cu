/* The source of the samples beside it, which were made by CUDA 13.0 with:
 *
 *     nvcc -ptx -arch=compute_80 sample.cu -o sample.ptx
 *     for sm in 80 120; do ptxas -arch=sm_$sm sample.ptx -o sample.sm_$sm.cubin; done
 *
 * It has what the transforms look for: several functions, loops, shuffles, shared memory and an array of
 * bytes. */
__device__ unsigned char primes[20] = {2,  3,  5,  7,  11, 13, 17, 19, 23, 29,
                                       31, 37, 41, 43, 47, 53, 59, 61, 67, 71};

__device__ __noinline__ float weight(unsigned i)
{
    return primes[i % 20];
}

template <class T> __global__ void weighted_sum(const T *x, T *sum, int count)
{
    __shared__ T sums[32];
    T own = 0;
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        own += x[i] * (T)weight(i);
    for (int lanes = 16; lanes > 0; lanes /= 2)
        own += __shfl_xor_sync(~0U, own, lanes);
    sums[threadIdx.x / 32] = own;
    __syncthreads();
    if (threadIdx.x == 0)
        *sum = sums[0] + sums[1];
}

template __global__ void weighted_sum(const int *, int *, int);
template __global__ void weighted_sum(const float *, float *, int);
template __global__ void weighted_sum(const double *, double *, int);
