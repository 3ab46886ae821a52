// The fake driver cannot serve the CUDA runtime, so only a call that needs no driver is made of it here.
// examples/cuda_malloc.c shares memory with it on a real GPU.
#include "kernels.h"

#include <cuda_runtime_api.h>

#include <memory>

int main()
{
    cukiln_runtime *opened;
    if (!cudaGetErrorName(cudaSuccess) || cukiln_open(&kernels_table, nullptr, &opened) != CUKILN_OK)
        return 1;
    const std::unique_ptr<cukiln_runtime, decltype(&cukiln_close)> runtime(opened, cukiln_close);
    cukiln_launch_config config{};
    config.grid.x = config.grid.y = config.grid.z = 1;
    config.block = config.grid;
    config.stream = cudaStreamPerThread;
    return CUKILN_LAUNCH(runtime.get(), KERNELS_VECTOR_SCALE, &config, static_cast<float *>(nullptr));
}
