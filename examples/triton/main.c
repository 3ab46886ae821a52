/* Runs a kernel that Triton compiled, and compares its result with the host's. */
#include "compiled/softmax_sizes.h"
#include "kernels_launch.h"

#include <cukiln/device.h>

#include <math.h>
#include <stdio.h>

enum {
    ROWS = 64,
    WIDTH = 1000
};

_Static_assert(WIDTH <= SOFTMAX_COLUMNS, "one program of the kernel takes a whole row");

static float input[ROWS][WIDTH];
static float output[ROWS][WIDTH];

static bool run_kernel(cukiln_runtime *gpu)
{
    const cukiln_launch_config config = {
        .grid = {ROWS, 1, 1}, .block = {SOFTMAX_THREADS, 1, 1}, .shared_bytes = SOFTMAX_SHARED_BYTES};
    cukiln_buffer source;
    cukiln_buffer result;
    /* Triton adds two parameters for scratch memory, which this kernel does not use. */
    return !(cukiln_alloc(gpu, NULL, sizeof input, &source) ||
             cukiln_alloc(gpu, NULL, sizeof output, &result) ||
             cukiln_copy_to_device(gpu, NULL, &source, 0, input, sizeof input) ||
             kernels_softmax_rows(gpu, &config, cukiln_pointer(&source), cukiln_pointer(&result), WIDTH, NULL,
                                  NULL) ||
             cukiln_copy_to_host(gpu, NULL, &result, 0, output, sizeof output) ||
             cukiln_free(gpu, NULL, &source) || cukiln_free(gpu, NULL, &result));
}

static int count_wrong_numbers(void)
{
    int wrong = 0;
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int column = 0; column < WIDTH; column++)
            sum += exp((double)input[row][column]);
        for (int column = 0; column < WIDTH; column++) {
            const double expected = exp((double)input[row][column]) / sum;
            const bool is_close = fabs(output[row][column] - expected) <= expected * 1e-5;
            wrong += !is_close;
        }
    }
    return wrong;
}

int main(void)
{
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < WIDTH; column++)
            input[row][column] = (float)((row * 31 + column * 17) % 97) / 16;
    cukiln_runtime *gpu;
    if (cukiln_open(&kernels_table, NULL, &gpu) || !run_kernel(gpu)) {
        fprintf(stderr, "%s\n", cukiln_error_message());
        return 1;
    }
    cukiln_close(gpu);
    const int wrong = count_wrong_numbers();
    printf("%d of %d numbers are wrong\n", wrong, ROWS * WIDTH);
    return wrong > 0;
}
