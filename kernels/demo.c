/* Runs each sample kernel, checks it against the CPU, and prints the identity that ran. The kernels run on a
 * thread of their own, which starts with no context. */
#include "demo_launch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 64,
    COUNT = SIDE * SIDE
};

/* Small whole numbers, which every format here holds exactly, so results must be equal and not just near. */
struct demo {
    cukiln_runtime *runtime;
    float x[COUNT];
    float y[COUNT];
    cukiln_buffer buffers[3];
    int wrong;
};

static const cukiln_launch_config over_a_vector = {.grid = {8, 1, 1}, .block = {128, 1, 1}};

static void must(cukiln_status status)
{
    if (status != CUKILN_OK) {
        fprintf(stderr, "%s: %s\n", cukiln_status_name(status), cukiln_error_message());
        exit(1);
    }
}

static void *upload(struct demo *demo, int slot, const void *host, size_t size)
{
    must(cukiln_copy_to_device(demo->runtime, NULL, &demo->buffers[slot], 0, host, size));
    return cukiln_pointer(&demo->buffers[slot]);
}

static bool holds(struct demo *demo, int slot, const void *expected, size_t size)
{
    unsigned char got[COUNT * sizeof(float)];
    must(cukiln_copy_to_host(demo->runtime, NULL, &demo->buffers[slot], 0, got, size));
    return memcmp(got, expected, size) == 0;
}

static uint32_t bits(float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static uint16_t to_bf16(float value)
{
    return (uint16_t)(bits(value) >> 16);
}

static uint16_t to_f16(float positive)
{
    return (uint16_t)((bits(positive) >> 13) - ((127 - 15) << 10));
}

static void *upload_as(struct demo *demo, int slot, const float *values, uint16_t (*convert)(float))
{
    uint16_t narrow[COUNT];
    for (int i = 0; i < COUNT; i++)
        narrow[i] = convert(values[i]);
    return upload(demo, slot, narrow, sizeof narrow);
}

static bool run_arch(struct demo *demo)
{
    const cukiln_launch_config one_thread = {.grid = {1, 1, 1}, .block = {1, 1, 1}};
    cukiln_identity identity;
    must(demo_probe_arch(demo->runtime, &one_thread, cukiln_pointer(&demo->buffers[0])));
    must(cukiln_loaded(demo->runtime, DEMO_PROBE, &identity));
    return holds(demo, 0, &(int){identity.tier.number * 10}, sizeof(int));
}

static bool run_saxpy(struct demo *demo)
{
    float expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = 2 * demo->x[i] + demo->y[i];
    void *x = upload(demo, 0, demo->x, sizeof demo->x);
    void *y = upload(demo, 1, demo->y, sizeof demo->y);
    must(demo_vector_saxpy(demo->runtime, &over_a_vector, COUNT, 2.0F, x, y));
    return holds(demo, 1, expected, sizeof expected);
}

static bool run_scale(struct demo *demo)
{
    float expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = 3 * demo->x[i];
    void *x = upload(demo, 0, demo->x, sizeof demo->x);
    must(demo_vector_scale_f32(demo->runtime, &over_a_vector, COUNT, 3.0F, x));
    return holds(demo, 0, expected, sizeof expected);
}

static bool run_add_bf16(struct demo *demo)
{
    uint16_t expected[COUNT];
    for (int i = 0; i < COUNT; i++)
        expected[i] = to_bf16(demo->x[i] + demo->y[i]);
    void *x = upload_as(demo, 0, demo->x, to_bf16);
    void *y = upload_as(demo, 1, demo->y, to_bf16);
    must(demo_vector_add_bf16(demo->runtime, &over_a_vector, COUNT, x, y));
    return holds(demo, 1, expected, sizeof expected);
}

static bool run_sum(struct demo *demo)
{
    int values[COUNT];
    int expected = 0;
    for (int i = 0; i < COUNT; i++)
        expected += values[i] = (int)demo->x[i];
    void *x = upload(demo, 0, values, sizeof values);
    void *total = upload(demo, 1, &(int){0}, sizeof(int));
    must(demo_reduce_sum(demo->runtime, &over_a_vector, COUNT, x, total));
    return holds(demo, 1, &expected, sizeof expected);
}

/* The three kernels have parameters of the same sizes, so one launch by handle serves them all. */
static bool multiply(struct demo *demo, cukiln_kernel kernel, const cukiln_launch_config *config, bool halves)
{
    float expected[COUNT] = {0};
    void *a = halves ? upload_as(demo, 0, demo->x, to_f16) : upload(demo, 0, demo->x, sizeof demo->x);
    void *b = halves ? upload_as(demo, 1, demo->y, to_f16) : upload(demo, 1, demo->y, sizeof demo->y);
    void *c = upload(demo, 2, expected, sizeof expected);
    for (int i = 0; i < COUNT; i++)
        for (int k = 0; k < SIDE; k++)
            expected[i] += demo->x[i / SIDE * SIDE + k] * demo->y[k * SIDE + i % SIDE];
    must(CUKILN_LAUNCH(demo->runtime, kernel, config, (int){SIDE}, a, b, c));
    return holds(demo, 2, expected, sizeof expected);
}

static const cukiln_launch_config warp_a_tile = {.grid = {SIDE / 16, SIDE / 16, 1}, .block = {32, 1, 1}};

static bool run_f16(struct demo *demo)
{
    return multiply(demo, DEMO_MATMUL_F16, &warp_a_tile, true);
}

static bool run_tf32(struct demo *demo)
{
    return multiply(demo, DEMO_MATMUL_TF32, &warp_a_tile, false);
}

static bool run_wgmma(struct demo *demo)
{
    const cukiln_launch_config config = {.grid = {SIDE / 8, SIDE / 64, 1}, .block = {128, 1, 1}};
    return multiply(demo, DEMO_HOPPER_WGMMA, &config, true);
}

struct sample {
    const char *name;
    cukiln_area area;
    uint16_t least_tier;
    bool (*run)(struct demo *);
};

static void try_sample(struct demo *demo, const struct sample *sample)
{
    cukiln_identity identity;
    const cukiln_status status = cukiln_resolve(demo->runtime, sample->area, &identity);
    if (status == CUKILN_ERROR_NO_ARTIFACT || status == CUKILN_ERROR_TIER_LIMIT) {
        printf("%-17s skipped: %s\n", sample->name, cukiln_error_message());
        return;
    }
    must(status);
    if (identity.tier.number < sample->least_tier) {
        printf("%-17s skipped: tier %u does not have it\n", sample->name, identity.tier.number);
        return;
    }
    const bool right = sample->run(demo);
    demo->wrong += !right;
    must(cukiln_loaded(demo->runtime, sample->area, &identity));
    printf("%-17s %s  tier %u%s  ", sample->name, right ? "right" : "WRONG", identity.tier.number,
           (char[]){(char)identity.tier.suffix, '\0'});
    if (identity.kind == CUKILN_KIND_CUBIN)
        printf("cubin sm_%u  ", identity.sm);
    else
        printf("PTX  ");
    for (size_t i = 0; i < sizeof identity.sha256; i++)
        printf("%02x", identity.sha256[i]);
    printf("\n");
}

static void *run_samples(void *argument)
{
    struct demo *demo = argument;
    const struct sample samples[] = {
        {"probe.arch", DEMO_PROBE, 0, run_arch},         {"vector.saxpy", DEMO_VECTOR, 0, run_saxpy},
        {"vector.scale_f32", DEMO_VECTOR, 0, run_scale}, {"vector.add_bf16", DEMO_VECTOR, 80, run_add_bf16},
        {"reduce.sum", DEMO_REDUCE, 0, run_sum},         {"matmul.f16", DEMO_MATMUL, 0, run_f16},
        {"matmul.tf32", DEMO_MATMUL, 80, run_tf32},      {"hopper.wgmma", DEMO_HOPPER, 0, run_wgmma},
    };
    for (size_t i = 0; i < 3; i++)
        must(cukiln_alloc(demo->runtime, NULL, sizeof demo->x, &demo->buffers[i]));
    for (size_t i = 0; i < sizeof samples / sizeof *samples; i++)
        try_sample(demo, &samples[i]);
    for (size_t i = 0; i < 3; i++)
        must(cukiln_free(demo->runtime, NULL, &demo->buffers[i]));
    must(cukiln_synchronize(demo->runtime));
    return NULL;
}

int main(void)
{
    static struct demo demo;
    for (int i = 0; i < COUNT; i++) {
        demo.x[i] = (float)(1 + i % 7);
        demo.y[i] = (float)(1 + i % 11);
    }
    const cukiln_status status = cukiln_open(&demo_table, NULL, &demo.runtime);
    if (status == CUKILN_ERROR_NO_DRIVER || status == CUKILN_ERROR_STUB_DRIVER ||
        status == CUKILN_ERROR_NO_DEVICE) {
        const char *required = getenv("CUKILN_REQUIRE_GPU");
        if (!required || strcmp(required, "1") != 0) {
            printf("No kernel ran, since there is no GPU to use: %s\n", cukiln_error_message());
            return 0;
        }
    }
    must(status);

    cukiln_runtime_info info;
    must(cukiln_info(demo.runtime, &info));
    printf("%s, sm_%u\n", info.device_name, info.sm);
    pthread_t thread;
    const bool ran =
        pthread_create(&thread, NULL, run_samples, &demo) == 0 && pthread_join(thread, NULL) == 0;
    cukiln_close(demo.runtime);
    return !ran || demo.wrong > 0;
}
