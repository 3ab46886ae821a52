__device__ int twice(int x)
{
    return 2 * x;
}

__global__ void apply(int *out)
{
    *out = twice(*out);
}
