extern "C" __global__ void run(long count, float a, const float *x, float *y)
{
    const long i = (long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}
