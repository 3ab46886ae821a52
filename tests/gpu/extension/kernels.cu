#include <cub/block/block_reduce.cuh>
#include <cuda_fp16.h>

constexpr int THREADS = 128;

template <typename T> __global__ void normalize_rows(const T *in, T *out, int columns)
{
    using Reduce = cub::BlockReduce<float, THREADS>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ float scale;
    const size_t row = size_t{blockIdx.x} * columns;
    float squares = 0;
    for (int i = threadIdx.x; i < columns; i += THREADS)
        squares += float(in[row + i]) * float(in[row + i]);
    squares = Reduce(storage).Sum(squares);
    if (threadIdx.x == 0)
        scale = rsqrtf(squares);
    __syncthreads();
    for (int i = threadIdx.x; i < columns; i += THREADS)
        out[row + i] = T(float(in[row + i]) * scale);
}

template <typename T> static void launch(const void *in, void *out, int rows, int columns, void *stream)
{
    normalize_rows<<<rows, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<const T *>(in),
                                                                            static_cast<T *>(out), columns);
}

void normalize(bool is_half, const void *in, void *out, int rows, int columns, void *stream)
{
    (is_half ? launch<__half> : launch<float>)(in, out, rows, columns, stream);
}
