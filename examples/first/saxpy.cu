extern "C" __global__ void run(float a, const float *x, float *y)
{
    y[threadIdx.x] += a * x[threadIdx.x];
}
