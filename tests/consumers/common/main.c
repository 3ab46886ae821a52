/* Valid as C and as C++. Only the fake driver may run it, since it gives the kernel no memory. */
#include "kernels.h"

#include <stdio.h>

int main(void)
{
    static cukiln_launch_config config;
    config.grid.x = config.grid.y = config.grid.z = 1;
    config.block = config.grid;
    const float *x = NULL;
    cukiln_runtime *runtime;
    if (cukiln_open(&kernels_table, NULL, &runtime) ||
        CUKILN_LAUNCH(runtime, KERNELS_VECTOR_SCALE, &config, x)) {
        fprintf(stderr, "%s\n", cukiln_error_message());
        return 1;
    }
    cukiln_close(runtime);
    return 0;
}
