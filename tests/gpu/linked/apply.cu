// With curve.cu and gain.cu, an area of three files.
extern __constant__ float gain;
__device__ float curve(float x);

extern "C" __global__ void apply(float *values)
{
    values[threadIdx.x] = curve(values[threadIdx.x]) * gain;
}
