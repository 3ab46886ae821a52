// C = A B with wgmma, which only tier 90a has, for row-major n x n matrices with n a multiple of 64. A block
// is 128 threads, and makes a tile of C that is 64 rows by 8 columns.
#include <cuda_fp16.h>

// wgmma reads 16 columns at a time, as 128-byte pieces of 8 rows by 8 columns.
static __device__ int place(int row, int k)
{
    return row / 8 * 128 + k / 8 * 64 + row % 8 * 8 + k % 8;
}

// The address, then the bytes from piece to piece along k and along the rows, all in units of 16.
static __device__ unsigned long long descriptor(const __half *tile)
{
    return (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
}

extern "C" __global__ void __launch_bounds__(128) wgmma(int n, const __half *a, const __half *b, float *c)
{
    __shared__ __align__(128) __half left[64 * 16];
    __shared__ __align__(128) __half right[8 * 16];
    const int thread = threadIdx.x;
    const size_t row = blockIdx.y * 64;
    const size_t column = blockIdx.x * 8;
    float d[4] = {};

    for (size_t k = 0; k < n; k += 16) {
        for (int i = thread; i < 64 * 16; i += 128)
            left[place(i / 16, i % 16)] = a[(row + i / 16) * n + k + i % 16];
        right[place(thread % 8, thread / 8)] = b[(k + thread / 8) * n + column + thread % 8];
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        asm volatile(
            "wgmma.fence.sync.aligned;\n"
            "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;\n"
            "wgmma.commit_group.sync.aligned;\n"
            "wgmma.wait_group.sync.aligned 0;"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "l"(descriptor(left)), "l"(descriptor(right))
            : "memory");
        __syncthreads();
    }
    for (int i = 0; i < 4; i++)
        c[(row + thread / 32 * 16 + thread % 32 / 4 + i / 2 * 8) * n + column + thread % 4 * 2 + i % 2] =
            d[i];
}
