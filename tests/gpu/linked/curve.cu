extern __constant__ float gain;
static __device__ unsigned calls;

__device__ float curve(float x)
{
    atomicAdd(&calls, 1);
    return x * x + gain;
}
