/* Does what CUTLASS's GemmUniversalAdapter does, but launches through cukiln. It has no kernel, and goes
 * through nvcc only because CUTLASS makes TMA descriptors under no other compiler. */
#include "launch.h"

#include "gemm.cuh"
#include "kernels_launch.h"

namespace
{

using example::Kernel;

/* Each matrix is dense, so its stride is the length of one row or column. */
Kernel::Arguments make_arguments(const gemm_problem &problem, const cukiln_device_info &device)
{
    Kernel::Arguments arguments{};
    arguments.mode = cutlass::gemm::GemmUniversalMode::kGemm;
    arguments.problem_shape = {problem.m, problem.n, problem.k};
    arguments.mainloop.ptr_A = cukiln_pointer(&problem.a);
    arguments.mainloop.dA = {problem.k, cute::_1{}, 0};
    arguments.mainloop.ptr_B = cukiln_pointer(&problem.b);
    arguments.mainloop.dB = {problem.k, cute::_1{}, 0};
    arguments.epilogue.ptr_D = cukiln_pointer(&problem.d);
    arguments.epilogue.dD = {problem.n, cute::_1{}, 0};
    arguments.hw_info.sm_count = static_cast<int>(device.multiprocessors);
    return arguments;
}

cukiln_launch_config make_config(const Kernel::Params &parameters, CUstream stream)
{
    const dim3 grid = Kernel::get_grid_shape(parameters);
    const dim3 block = Kernel::get_block_shape();
    const example::Cluster cluster;
    cukiln_launch_config config{};
    config.grid = {grid.x, grid.y, grid.z};
    config.block = {block.x, block.y, block.z};
    config.cluster = {cute::size<0>(cluster), cute::size<1>(cluster), cute::size<2>(cluster)};
    config.shared_bytes = Kernel::SharedStorageSize;
    config.stream = stream;
    return config;
}

/* Looking the kernel up first gives a clear error on any GPU but SM 90. It also binds the context, which the
 * driver needs for making a TMA descriptor. */
cukiln_status prepare_device(cukiln_runtime *runtime, cukiln_device_info *device)
{
    cukiln_runtime_info info;
    CUfunction function;
    cukiln_status status = cukiln_function(runtime, KERNELS_GEMM_F16, &function);
    if (status == CUKILN_OK)
        status = cukiln_info(runtime, &info);
    if (status == CUKILN_OK)
        status = cukiln_device_query(info.device, device);
    return status;
}

} // namespace

cukiln_status gemm_launch(cukiln_runtime *runtime, CUstream stream, const gemm_problem *problem)
{
    cukiln_device_info device;
    const cukiln_status status = prepare_device(runtime, &device);
    if (status != CUKILN_OK)
        return status;

    const Kernel::Arguments arguments = make_arguments(*problem, device);
    if (!Kernel::can_implement(arguments))
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "the GEMM needs k to be a multiple of %d, and n of %d", example::input_alignment,
                           example::output_alignment);

    /* This kernel needs no workspace. A stream-K one does: see Kernel::get_workspace_size. */
    const Kernel::Params parameters = Kernel::to_underlying_arguments(arguments, nullptr);
    const cukiln_launch_config config = make_config(parameters, stream);
    return kernels_gemm_f16(runtime, &config, parameters);
}
