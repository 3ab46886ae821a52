// The toolkit's headers, which choose their instructions by the target's feature macros.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_reduce.cuh>
#include <cuda/ptx>
#include <cuda_fp4.h>
#include <cuda_fp8.h>

extern "C" __global__ void narrow(const float2 *in, __nv_fp4x2_storage_t *fp4, __nv_fp8x2_storage_t *fp8)
{
    fp4[threadIdx.x] = __nv_cvt_float2_to_fp4x2(in[threadIdx.x], __NV_E2M1, cudaRoundNearest);
    fp8[threadIdx.x] = __nv_cvt_float2_to_fp8x2(in[threadIdx.x], __NV_SATFINITE, __NV_E4M3);
}

extern "C" __global__ void sum(int *values)
{
    namespace cg = cooperative_groups;
    using BlockReduce = cub::BlockReduce<int, 64>;
    __shared__ BlockReduce::TempStorage storage;
    const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    values[threadIdx.x] = BlockReduce(storage).Sum(cg::reduce(warp, values[threadIdx.x], cg::plus<int>()));
}

extern "C" __global__ void instructions(unsigned *out)
{
    *out = cuda::ptx::get_sreg_laneid();
#if __CUDA_ARCH__ >= 900
    cuda::ptx::fence_proxy_async();
#endif
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#endif
#ifdef __CUDA_ARCH_FEAT_SM100_ALL
    cuda::ptx::tcgen05_fence_before_thread_sync();
#endif
}
