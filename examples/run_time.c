/* Compiles a kernel for the running device, around an expression from the command line. Such a kernel has no
 * generated function, so it is launched by its handle. */
#include "example.h"

#include <cukiln/rtc.h>

int main(int argc, char **argv)
{
    char define[256];
    snprintf(define, sizeof define, "F(x)=(%s)", argc > 1 ? argv[1] : "x * x");
    const cukiln_rtc_options options = {
        .size = sizeof options,
        .source =
            "extern \"C\" __global__ void map(float *out) { out[threadIdx.x] = F(float(threadIdx.x)); }",
        .define = (const char *[]){define, NULL},
    };
    cukiln_rtc_program *program;
    cukiln_runtime *runtime;
    cukiln_kernel map;
    require_gpu();
    MUST(cukiln_rtc_compile(&options, &program));
    MUST(cukiln_open(cukiln_rtc_table(program), NULL, &runtime));
    MUST(cukiln_kernel_named(runtime, "rtc", "map", &map));

    float y[4];
    const cukiln_launch_config config = {.grid = {1, 1, 1}, .block = {4, 1, 1}};
    cukiln_buffer buffer;
    MUST(cukiln_alloc(runtime, NULL, sizeof y, &buffer));
    MUST(CUKILN_LAUNCH(runtime, map, &config, buffer.address));
    MUST(cukiln_copy_to_host(runtime, NULL, &buffer, 0, y, sizeof y));
    printf("%g %g %g %g (%s)\n", y[0], y[1], y[2], y[3],
           cukiln_rtc_was_cached(program) ? "cached" : "compiled");

    MUST(cukiln_free(runtime, NULL, &buffer));
    cukiln_close(runtime);
    cukiln_rtc_free(program);
    return argc == 1 && y[3] != 9;
}
