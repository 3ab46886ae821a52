/* Times the loading of kernels. It is built with TABLE as the name of a table, or without for the peer, which
 * gives the driver fatbins or cubins.
 *
 * usage: loading WHAT AREA KERNEL [FILE SYMBOL...]...     Only the peer has files, and each path has a '/'.
 *   one      prints the seconds from a ready context to this one kernel being usable
 *   all      the same, to every kernel being usable
 *   result   makes every kernel usable, runs this one, and prints the time of its result on the clock that
 *            the caller started the process by. It must take (const float *x, float *y, int n), and negate.
 */
#include "timing.h"

#include <stdbool.h>

enum {
    WHAT = 1,
    AREA = 2,
    KERNEL = 3,
    FILES = 4
};

#ifdef TABLE
#include <cukiln/cukiln.h>

extern const cukiln_table TABLE;

static void read_files(int argc, char **argv)
{
    (void)argv;
    MUST(argc != FILES);
}

static CUfunction load(int argc, char **argv)
{
    (void)argc;
    const cukiln_options options = {.size = sizeof options, .preload_all = strcmp(argv[WHAT], "one") != 0};
    cukiln_runtime *runtime;
    CUfunction function;
    MUST(cukiln_open(&TABLE, &options, &runtime));
    MUST(cukiln_function_named(runtime, argv[AREA], argv[KERNEL], &function));
    return function;
}
#else
static void **images; /* one an argument; NULL for a symbol */

static void read_files(int argc, char **argv)
{
    images = calloc((size_t)argc, sizeof *images);
    MUST(!images);
    for (int i = FILES; i < argc; i++)
        images[i] = strchr(argv[i], '/') ? read_whole(argv[i]) : NULL;
}

static CUfunction load(int argc, char **argv)
{
    if (strcmp(argv[WHAT], "result") == 0)
        ready_context();
    CUmodule module = NULL;
    CUfunction wanted = NULL;
    for (int i = FILES; i < argc; i++) {
        CUfunction function = NULL;
        MUST(images[i] ? cuModuleLoadData(&module, images[i])
                       : cuModuleGetFunction(&function, module, argv[i]));
        if (strcmp(argv[i], argv[KERNEL]) == 0)
            wanted = function;
    }
    return wanted;
}
#endif

static void negate_a_number(CUfunction function)
{
    float x = 3;
    CUdeviceptr device;
    void *values[] = {&device, &device, &(int){1}};
    MUST(cuMemAlloc(&device, sizeof x));
    MUST(cuMemcpyHtoD(device, &x, sizeof x));
    MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, values, NULL));
    MUST(cuMemcpyDtoH(&x, device, sizeof x));
    MUST(x != -3);
}

int main(int argc, char **argv)
{
    MUST(argc < FILES);
    const bool to_result = strcmp(argv[WHAT], "result") == 0;
    read_files(argc, argv);
    if (!to_result)
        ready_context();
    const double start = to_result ? 0 : seconds();
    CUfunction function = load(argc, argv);
    MUST(!function);
    if (to_result)
        negate_a_number(function);
    printf("%.6f\n", seconds() - start);
}
