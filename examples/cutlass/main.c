/* Multiplies matrices with a CUTLASS Hopper GEMM, and compares every element with the CPU's product. */
#include "kernels.h"
#include "launch.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_NO_GPU = 77
};

/* A number, and its bits in half precision. */
struct sample {
    float value;
    uint16_t half;
};

/* Sums of products of these are exact in single precision, so the GPU's product must equal the CPU's. */
static const struct sample samples[] = {{-2, 0xc000}, {-1, 0xbc00},   {-0.5F, 0xb800}, {0.25F, 0x3400},
                                        {1, 0x3c00},  {1.5F, 0x3e00}, {3, 0x4200}};

static void must(cukiln_status status)
{
    if (status != CUKILN_OK) {
        fprintf(stderr, "%s: %s\n", cukiln_status_name(status), cukiln_error_message());
        exit(EXIT_FAILURE);
    }
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        perror("calloc");
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* Fills a new device buffer with pseudo-random halves, and returns the same numbers as floats. */
static float *upload_matrix(cukiln_runtime *runtime, size_t count, uint32_t seed, cukiln_buffer *buffer)
{
    float *values = allocate(count, sizeof *values);
    uint16_t *halves = allocate(count, sizeof *halves);
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        const struct sample sample = samples[(seed >> 16) % (sizeof samples / sizeof *samples)];
        values[i] = sample.value;
        halves[i] = sample.half;
    }
    must(cukiln_alloc(runtime, NULL, count * sizeof *halves, buffer));
    must(cukiln_copy_to_device(runtime, NULL, buffer, 0, halves, buffer->size));
    free(halves);
    return values;
}

static float dot(const float *row, const float *column, size_t length)
{
    float sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += row[i] * column[i];
    return sum;
}

static bool product_is_right(cukiln_runtime *runtime, size_t m, size_t n, size_t k)
{
    struct gemm_problem problem = {.m = (int32_t)m, .n = (int32_t)n, .k = (int32_t)k};
    float *a = upload_matrix(runtime, m * k, 1, &problem.a);
    float *b = upload_matrix(runtime, k * n, 2, &problem.b);
    float *d = allocate(m * n, sizeof *d);
    must(cukiln_alloc_zeroed(runtime, NULL, m * n * sizeof *d, &problem.d));
    must(gemm_launch(runtime, NULL, &problem));
    must(cukiln_copy_to_host(runtime, NULL, &problem.d, 0, d, problem.d.size));

    size_t wrong = 0;
    for (size_t row = 0; row < m; row++)
        for (size_t column = 0; column < n; column++)
            if (d[row * n + column] != dot(&a[row * k], &b[column * k], k))
                wrong++;
    printf("m %zu, n %zu, k %zu: %zu of %zu elements differ from the CPU's\n", m, n, k, wrong, m * n);

    must(cukiln_free(runtime, NULL, &problem.a));
    must(cukiln_free(runtime, NULL, &problem.b));
    must(cukiln_free(runtime, NULL, &problem.d));
    free(a);
    free(b);
    free(d);
    return wrong == 0;
}

int main(void)
{
    if (cukiln_driver_start(NULL) != CUKILN_OK) {
        printf("No kernel ran: %s\n", cukiln_error_message());
        return EXIT_NO_GPU;
    }
    cukiln_runtime *runtime;
    must(cukiln_open(&kernels_table, NULL, &runtime));

    /* The first product has more tiles than the GPU has multiprocessors. The second has partial tiles. */
    const bool large_is_right = product_is_right(runtime, 2048, 2048, 512);
    const bool ragged_is_right = product_is_right(runtime, 333, 260, 200);
    cukiln_close(runtime);
    return large_is_right && ragged_is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
