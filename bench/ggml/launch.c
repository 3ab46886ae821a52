/* Runs three of ggml's kernels through their typed functions, against the CPU. Then it looks up each name on
 * its input, given as lines of AREA, a tab and NAME. The script beside it builds it. */
#include "ggml_launch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 4,
    COLUMNS = 2048,
    COUNT = ROWS * COLUMNS
};

struct trial {
    cukiln_runtime *runtime;
    float x[COUNT];
    float expected[COUNT];
    cukiln_buffer input;
    cukiln_buffer output;
};

static void must(cukiln_status status)
{
    if (status != CUKILN_OK) {
        fprintf(stderr, "%s: %s\n", cukiln_status_name(status), cukiln_error_message());
        exit(EXIT_FAILURE);
    }
}

/* Also clears the output, so that the next kernel cannot pass on this one's work. */
static bool output_is_right(struct trial *trial, const char *name)
{
    static float got[COUNT];
    must(cukiln_copy_to_host(trial->runtime, NULL, &trial->output, 0, got, sizeof got));
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++)
        if (!(fabsf(got[i] - trial->expected[i]) < 1e-4F))
            wrong++;
    printf("%s: %zu of %d values differ from the CPU's\n", name, wrong, COUNT);
    memset(got, 0, sizeof got);
    must(cukiln_copy_to_device(trial->runtime, NULL, &trial->output, 0, got, sizeof got));
    return wrong == 0;
}

static bool run_silu(struct trial *trial)
{
    for (size_t i = 0; i < COUNT; i++)
        trial->expected[i] = trial->x[i] / (1 + expf(-trial->x[i]));
    const cukiln_launch_config config = {.grid = {COUNT / 256, 1, 1}, .block = {256, 1, 1}};
    must(ggml_unary_silu(trial->runtime, &config, cukiln_pointer(&trial->input),
                         cukiln_pointer(&trial->output), COUNT));
    return output_is_right(trial, "silu");
}

static void normalise(const float *row, double epsilon, float *result)
{
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < COLUMNS; i++) {
        sum += row[i];
        squares += row[i] * row[i];
    }
    const double mean = sum / COLUMNS;
    for (size_t i = 0; i < COLUMNS; i++)
        result[i] = (float)((row[i] - mean) / sqrt(squares / COLUMNS - mean * mean + epsilon));
}

static bool run_norm(struct trial *trial, int32_t block)
{
    const float epsilon = 0.25F;
    for (size_t row = 0; row < ROWS; row++)
        normalise(&trial->x[row * COLUMNS], epsilon, &trial->expected[row * COLUMNS]);
    const cukiln_launch_config config = {
        .grid = {ROWS, 1, 1}, .block = {(uint32_t)block, 1, 1}, .shared_bytes = 32 * sizeof(float2)};
    must(ggml_norm_layer(trial->runtime, &config, block, cukiln_pointer(&trial->input),
                         cukiln_pointer(&trial->output), COLUMNS, 1, 1, COLUMNS, COUNT, COUNT, epsilon, NULL,
                         NULL));
    return output_is_right(trial, block == 32 ? "norm, by a warp" : "norm, by a block");
}

static bool run_get_rows(struct trial *trial)
{
    const int32_t rows[ROWS] = {2, 0, 3, 2};
    for (size_t i = 0; i < COUNT; i++)
        trial->expected[i] = trial->x[(size_t)rows[i / COLUMNS] * COLUMNS + i % COLUMNS];
    cukiln_buffer indices;
    must(cukiln_alloc(trial->runtime, NULL, sizeof rows, &indices));
    must(cukiln_copy_to_device(trial->runtime, NULL, &indices, 0, rows, sizeof rows));
    const uint3 divide_by_one = {1, 0, 1}; /* ggml's multiplier, shift and divisor */
    const cukiln_launch_config config = {.grid = {ROWS, COLUMNS / 256, 1}, .block = {256, 1, 1}};
    must(ggml_getrows_f32(trial->runtime, &config, cukiln_pointer(&trial->input), cukiln_pointer(&indices),
                          cukiln_pointer(&trial->output), COLUMNS, 1, divide_by_one, COLUMNS, COUNT, COUNT,
                          COLUMNS * sizeof(float), sizeof trial->x, sizeof trial->x, 1, ROWS, ROWS));
    must(cukiln_free(trial->runtime, NULL, &indices));
    return output_is_right(trial, "get_rows");
}

/* Each name must find a kernel, and one that no other name on the input finds. */
static bool find_names(cukiln_runtime *runtime)
{
    static char line[1 << 16];
    static cukiln_kernel found[1 << 12];
    size_t count = 0;
    size_t wrong = 0;
    while (count < sizeof found / sizeof *found && fgets(line, sizeof line, stdin)) {
        const char *area = strtok(line, "\t");
        const char *name = strtok(NULL, "\n");
        if (cukiln_kernel_named(runtime, area, name, &found[count]) != CUKILN_OK) {
            printf("%s\n", cukiln_error_message());
            wrong++;
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            if (found[i].area_index == found[count].area_index && found[i].index == found[count].index) {
                printf("%s finds the kernel of an earlier name\n", name);
                wrong++;
            }
        }
        count++;
    }
    printf("%zu names found a kernel, and %zu went wrong\n", count, wrong);
    return count > 0 && wrong == 0;
}

int main(void)
{
    static struct trial trial;
    for (size_t i = 0; i < COUNT; i++)
        trial.x[i] = (float)(i * 37 % 101) / 16 - 3;
    must(cukiln_open(&ggml_table, NULL, &trial.runtime));
    must(cukiln_alloc(trial.runtime, NULL, sizeof trial.x, &trial.input));
    must(cukiln_alloc_zeroed(trial.runtime, NULL, sizeof trial.x, &trial.output));
    must(cukiln_copy_to_device(trial.runtime, NULL, &trial.input, 0, trial.x, sizeof trial.x));

    bool right = run_silu(&trial);
    right &= run_norm(&trial, 32);
    right &= run_norm(&trial, 1024);
    right &= run_get_rows(&trial);
    right &= find_names(trial.runtime);

    must(cukiln_free(trial.runtime, NULL, &trial.input));
    must(cukiln_free(trial.runtime, NULL, &trial.output));
    cukiln_close(trial.runtime);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
