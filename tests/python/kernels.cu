// A kernel for each kind of parameter that cukiln_runtime converts.
struct Scale {
    char tag;
    double factor;
    float *target;
};

namespace ns
{
__constant__ int gain;

template <class T, int N> __global__ void fill(T *out)
{
    out[threadIdx.x] = N * gain;
}
} // namespace ns

extern "C" __global__ void blend(int count, float a, const float *x, const float *y, float *out)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = a * x[i] + y[i];
}

extern "C" __global__ void numbers(signed char a, unsigned short b, long long c, double d, bool e,
                                   double *out)
{
    *out = a + b + c + d + e;
}

enum class Mode : short {
    back = -1
};

extern "C" __global__ void by_enum(Mode mode)
{
}

extern "C" __global__ void by_struct(Scale scale)
{
    scale.target[threadIdx.x] *= scale.factor;
}

// Each block of a 2-D grid writes its number, by way of the last word of its shared memory.
extern "C" __global__ void number_blocks(int words, int *out)
{
    extern __shared__ volatile int cells[];
    cells[words - 1] = blockIdx.y * gridDim.x + blockIdx.x;
    out[cells[words - 1]] = cells[words - 1];
}

extern "C" __global__ void load(const float2 *pairs, void *anything)
{
}
