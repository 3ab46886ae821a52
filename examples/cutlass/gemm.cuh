/* The GEMM as a CUTLASS type. The kernel (gemm.cu) and the host (launch.cu) both include it, so they agree
 * on its parameters. */
#ifndef GEMM_CUH
#define GEMM_CUH

#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

namespace example
{

using Input = cutlass::half_t;
using Output = float;
using Accumulator = float;
using RowMajor = cutlass::layout::RowMajor;
using ColumnMajor = cutlass::layout::ColumnMajor;

/* In elements. TMA moves rows that are multiples of 16 bytes. */
constexpr int input_alignment = 16 / sizeof(Input);
constexpr int output_alignment = 16 / sizeof(Output);

using Tile = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Cluster = cute::Shape<cute::_2, cute::_1, cute::_1>;

/* clang-format off */
using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp,
    Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto,
    Accumulator, Accumulator,
    void, RowMajor, output_alignment,   /* there is no C to add */
    Output, RowMajor, output_alignment, /* D */
    cutlass::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;

using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp,
    Input, RowMajor, input_alignment,    /* A */
    Input, ColumnMajor, input_alignment, /* B */
    Accumulator, Tile, Cluster,
    cutlass::gemm::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    cutlass::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
/* clang-format on */

using Kernel = cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>;

} // namespace example

#endif
