// The kernel of bench/unedited.c.
static __global__ void set_one(int *out)
{
    *out = 1;
}

extern "C" void launch_by_brackets(int *out)
{
    set_one<<<1, 1>>>(out);
}

extern "C" void launch_by_call(int *out)
{
    void *arguments[] = {&out};
    cudaLaunchKernel((const void *)set_one, 1, 1, arguments);
}
