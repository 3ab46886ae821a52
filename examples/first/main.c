#include "kernels_launch.h"
#include <stdio.h>

int main(void)
{
    float x[4] = {1, 2, 3, 4};
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {4, 1, 1}};
    cukiln_runtime *gpu;
    cukiln_buffer buffer;
    if (cukiln_open(&kernels_table, NULL, &gpu) || cukiln_alloc(gpu, NULL, sizeof x, &buffer) ||
        cukiln_copy_to_device(gpu, NULL, &buffer, 0, x, sizeof x) ||
        kernels_saxpy_run(gpu, &config, 2.0F, cukiln_pointer(&buffer), cukiln_pointer(&buffer)) ||
        cukiln_copy_to_host(gpu, NULL, &buffer, 0, x, sizeof x) || cukiln_free(gpu, NULL, &buffer)) {
        fprintf(stderr, "%s\n", cukiln_error_message());
        return 1;
    }
    printf("%g %g %g %g\n", x[0], x[1], x[2], x[3]); /* 3 6 9 12 */
    cukiln_close(gpu);
}
