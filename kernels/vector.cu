// Element-wise arithmetic. Any grid will do.
#include <cuda_bf16.h>

#define EACH_INDEX(i, n) \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

extern "C" __global__ void saxpy(int n, float a, const float *x, float *y)
{
    EACH_INDEX(i, n)
    {
        y[i] = a * x[i] + y[i];
    }
}

namespace vec
{
// The project file instantiates this for float, as scale_f32.
template <class T> __global__ void scale(int n, T a, T *x)
{
    EACH_INDEX(i, n)
    {
        x[i] *= a;
    }
}
} // namespace vec

// bfloat16 arithmetic came with tier 80, so tier 75 has no such kernel.
#if __CUDA_ARCH__ >= 800
extern "C" __global__ void add_bf16(int n, const __nv_bfloat16 *x, __nv_bfloat16 *y)
{
    EACH_INDEX(i, n)
    {
        y[i] = __hadd(x[i], y[i]);
    }
}
#endif
