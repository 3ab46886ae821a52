/* The program of bench/unedited.py. It is linked with nvcc's objects, in which bench_register has taken the
 * place of __cudaRegisterFunction, so that it can use each module with no knowledge of its kernels.
 *
 *   unedited first     prints the clock's time once the host has a kernel's first result
 *   unedited launch    prints the seconds of a launch, by <<<>>> and by cudaLaunchKernel
 *   unedited modules   prints the seconds of each module's first use
 */
#include "timing.h"

#include <cuda_runtime_api.h>

enum {
    MOST_MODULES = 4096,
    LAUNCHES = 500, /* fewer than the driver's queue holds */
    ROUNDS = 200
};

/* Of unedited.cu. */
void launch_by_brackets(int *out);
void launch_by_call(int *out);

static const void *first_kernels[MOST_MODULES];
static size_t module_count;

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
void __cudaRegisterFunction(void **module, const void *address, char *device_address, const char *name,
                            int limit, void *thread, void *block, void *block_size, void *grid_size,
                            int *warp_size);

void bench_register(void **module, const void *address, char *device_address, const char *name, int limit)
{
    static void **last;
    if (module != last && module_count < MOST_MODULES)
        first_kernels[module_count++] = address;
    last = module;
    __cudaRegisterFunction(module, address, device_address, name, limit, NULL, NULL, NULL, NULL, NULL);
}

static double time_launch(void (*launch)(int *), int *out)
{
    double times[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        const double start = seconds();
        for (size_t i = 0; i < LAUNCHES; i++)
            launch(out);
        times[round] = (seconds() - start) / LAUNCHES;
        MUST(cudaDeviceSynchronize());
    }
    return median(times, ROUNDS);
}

int main(int argc, char **argv)
{
    int *out;
    int result = 0;
    MUST(argc != 2 || cudaMalloc((void **)&out, sizeof *out));
    launch_by_brackets(out);
    MUST(cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost) || result != 1);
    if (strcmp(argv[1], "first") == 0)
        printf("%.6f\n", seconds());
    if (strcmp(argv[1], "launch") == 0) {
        printf("%g\n", time_launch(launch_by_brackets, out));
        printf("%g\n", time_launch(launch_by_call, out));
    }
    for (size_t i = 0; strcmp(argv[1], "modules") == 0 && i < module_count; i++) {
        struct cudaFuncAttributes attributes;
        const double start = seconds();
        MUST(cudaFuncGetAttributes(&attributes, first_kernels[i]));
        printf("%g\n", seconds() - start);
    }
    return 0;
}
