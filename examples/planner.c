/* Picks a matmul kernel from the device's properties and from the tiers that loaded. The device alone would
 * mislead: under CUKILN_TIER=75 an H100 runs tier 75, which has neither wgmma nor tf32. */
#include "example.h"

enum {
    SIDE = 1024
};

struct plan {
    const char *name;
    cukiln_status (*multiply)(cukiln_runtime *, const cukiln_launch_config *, int32_t n, const void *a,
                              const void *b, float *c);
    cukiln_launch_config config;
    size_t element_size;
};

/* The kernels take different element types, so these give them one signature. */
static cukiln_status multiply_floats(cukiln_runtime *runtime, const cukiln_launch_config *config, int32_t n,
                                     const void *a, const void *b, float *c)
{
    return demo_matmul_tf32(runtime, config, n, a, b, c);
}

static cukiln_status multiply_halves(cukiln_runtime *runtime, const cukiln_launch_config *config, int32_t n,
                                     const void *a, const void *b, float *c)
{
    return demo_matmul_f16(runtime, config, n, a, b, c);
}

static cukiln_status multiply_by_wgmma(cukiln_runtime *runtime, const cukiln_launch_config *config, int32_t n,
                                       const void *a, const void *b, float *c)
{
    return demo_hopper_wgmma(runtime, config, n, a, b, c);
}

/* 0 if the area has nothing for this device. */
static unsigned loaded_tier(cukiln_runtime *runtime, cukiln_area area)
{
    cukiln_identity identity;
    const cukiln_status status = cukiln_preload(runtime, &area, 1);
    if (status == CUKILN_ERROR_NO_ARTIFACT || status == CUKILN_ERROR_TIER_LIMIT)
        return 0;
    MUST(status);
    MUST(cukiln_loaded(runtime, area, &identity));
    return identity.tier.number;
}

static struct plan choose(cukiln_runtime *runtime, const cukiln_device_info *device)
{
    const cukiln_launch_config warps = {.grid = {SIDE / 16, SIDE / 16, 1}, .block = {32, 1, 1}};
    const cukiln_launch_config groups = {.grid = {SIDE / 8, SIDE / 64, 1}, .block = {128, 1, 1}};
    if (groups.grid.x * groups.grid.y >= device->multiprocessors && loaded_tier(runtime, DEMO_HOPPER))
        return (struct plan){"wgmma", multiply_by_wgmma, groups, 2};
    if (!device->integrated && loaded_tier(runtime, DEMO_MATMUL) >= 80) /* it takes twice the memory */
        return (struct plan){"tf32", multiply_floats, warps, 4};
    return (struct plan){"f16", multiply_halves, warps, 2};
}

int main(void)
{
    cukiln_runtime *runtime = open_demo();
    cukiln_device_info device;
    MUST(cukiln_device_query(0, &device));
    const struct plan plan = choose(runtime, &device);

    cukiln_buffer a;
    cukiln_buffer c;
    MUST(cukiln_alloc_zeroed(runtime, NULL, plan.element_size * SIDE * SIDE, &a));
    MUST(cukiln_alloc(runtime, NULL, sizeof(float) * SIDE * SIDE, &c));
    const void *two = plan.element_size == 2 ? (const void *)&(uint16_t){0x4000} : &(float){2};
    float corner = 0;
    MUST(cukiln_copy_to_device(runtime, NULL, &a, 0, two, plan.element_size));
    MUST(plan.multiply(runtime, &plan.config, SIDE, cukiln_pointer(&a), cukiln_pointer(&a),
                       cukiln_pointer(&c)));
    MUST(cukiln_copy_to_host(runtime, NULL, &c, 0, &corner, sizeof corner));
    printf("%s runs %s, and 2 squared is %g\n", device.name, plan.name, corner);

    MUST(cukiln_free(runtime, NULL, &a));
    MUST(cukiln_free(runtime, NULL, &c));
    cukiln_close(runtime);
    return corner != 4;
}
