__global__ void fill(int *out)
{
    *out = 7;
}

extern "C" int run()
{
    fill<<<1, 1>>>(nullptr);
    return cudaGetLastError();
}
