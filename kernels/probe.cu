// Says which tier is running: 800 for tier 80, whatever the GPU.
extern "C" __global__ void arch(int *out)
{
    *out = __CUDA_ARCH__;
}
