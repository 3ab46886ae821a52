struct __half {
    unsigned short bits;
};

struct shape {
    int rows, columns;
};

enum mode {
    ADD,
    SUBTRACT
};

__constant__ float gain[2] = {GAIN, GAIN};

namespace nn
{
__global__ void saxpy(float a, const float *x, float *y, size_t n)
{
    const size_t i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * gain[1] * x[i];
}
} // namespace nn

/* Rust has other uses for these names. */
extern "C" __global__ void match(shape self, mode type, bool launch, const __half *None, int *AREA)
{
    *AREA = (type == ADD ? self.rows + self.columns : self.rows - self.columns) + launch + None->bits;
}

template <class T, int N, bool> __global__ void fill(T *to, T value)
{
    to[N < 0 ? -N : N] = value;
}
