/* Our kernel on the CUDA runtime's memory. A pointer is passed as it is. */
#include "example.h"

#include <cuda_runtime_api.h>

int main(void)
{
    float x[4] = {1, 2, 3, 4};
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {4, 1, 1}};
    cukiln_runtime *runtime = open_demo();
    void *device;
    MUST(cudaMalloc(&device, sizeof x));
    MUST(cudaMemcpy(device, x, sizeof x, cudaMemcpyHostToDevice));
    MUST(demo_vector_scale_f32(runtime, &config, 4, 2.0F, device));
    MUST(cudaMemcpy(x, device, sizeof x, cudaMemcpyDeviceToHost));
    printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]);
    MUST(cudaFree(device));
    cukiln_close(runtime);
    return x[3] != 8;
}
