/* Launches a kernel in both ways, and then prints the message of a failed call of device.h. */
#include "kernels_launch.h"

#include <cukiln/device.h>
#include <stdio.h>

int main(void)
{
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    const float values[2] = {1, 2};
    cukiln_runtime *runtime;
    cukiln_buffer buffer;
    const cukiln_status opened = kernels_table.areas && kernels_table.areas->bytes
                                     ? cukiln_open(&kernels_table, NULL, &runtime)
                                     : cukiln_open_file(&kernels_table, "kernels.cukiln", NULL, &runtime);
    if (opened || cukiln_alloc(runtime, NULL, sizeof *values, &buffer) ||
        CUKILN_LAUNCH(runtime, KERNELS_VECTOR_SCALE, &config, buffer.address) ||
        kernels_vector_scale(runtime, &config, cukiln_pointer(&buffer))) {
        fprintf(stderr, "%s\n", cukiln_error_message());
        return 1;
    }
    if (cukiln_copy_to_device(runtime, NULL, &buffer, 0, values, sizeof values))
        puts(cukiln_error_message());
    const cukiln_status freed = cukiln_free(runtime, NULL, &buffer);
    cukiln_close(runtime);
    return freed != CUKILN_OK;
}
