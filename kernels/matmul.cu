// C = A B on tensor cores, for row-major n x n matrices with n a multiple of 16. A block is one warp, and
// makes one 16 x 16 tile of C.
#include <mma.h>

using namespace nvcuda::wmma;

template <class Precision, int Depth, class Element>
static __device__ void multiply(int n, const Element *a, const Element *b, float *c)
{
    fragment<matrix_a, 16, 16, Depth, Precision, row_major> left;
    fragment<matrix_b, 16, 16, Depth, Precision, row_major> right;
    fragment<accumulator, 16, 16, Depth, float> tile;
    const size_t row = blockIdx.y * 16;
    const size_t column = blockIdx.x * 16;
    fill_fragment(tile, 0.0f);
    for (size_t k = 0; k < n; k += Depth) {
        load_matrix_sync(left, a + row * n + k, n);
        load_matrix_sync(right, b + k * n + column, n);
        mma_sync(tile, left, right, tile);
    }
    store_matrix_sync(c + row * n + column, tile, n, mem_row_major);
}

extern "C" __global__ void f16(int n, const __half *a, const __half *b, float *c)
{
    multiply<__half, 16>(n, a, b, c);
}

// From tier 80 on, tensor cores take floats, of which they use 10 bits of mantissa.
#if __CUDA_ARCH__ >= 800
extern "C" __global__ void tf32(int n, const float *a, const float *b, float *c)
{
    multiply<precision::tf32, 8>(n, a, b, c);
}
#endif
