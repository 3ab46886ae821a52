__global__ void child(int *values, int base)
{
    values[threadIdx.x] = base + threadIdx.x;
}

extern "C" __global__ void parent(int *values, int width)
{
    child<<<1, width>>>(values + threadIdx.x * width, 100 * threadIdx.x);
}
