#include "runtime/refusal.h"

#include <inttypes.h>
#include <string.h>

/* These two give 0 if the driver does not answer. */
static uint32_t device_limit(const struct ck_call *call, unsigned attribute)
{
    int value = 0;
    call->runtime->driver.cuDeviceGetAttribute(&value, attribute, call->runtime->device.handle);
    return (uint32_t)value;
}

static uint32_t kernel_attribute(const struct ck_call *call, unsigned attribute)
{
    int value = 0;
    call->runtime->driver.cuFuncGetAttribute(&value, attribute, call->slot->function);
    return (uint32_t)value;
}

static void explain_threads(const struct ck_call *call, cukiln_dim3 block, struct ck_text *out)
{
    const struct ck_bounds *bounds = &call->slot->kernel->bounds;
    const cukiln_dim3 required = ck_with_defaults(bounds->block);
    const uint64_t threads = ck_volume(block);
    if (required.x && memcmp(&block, &required, sizeof block) != 0) {
        ck_print(out,
                 "the block has %" PRIu64
                 " threads, and the kernel's .reqntid demands exactly %ux%ux%u, which "
                 "is %" PRIu64 "; ",
                 threads, required.x, required.y, required.z, ck_volume(required));
        return;
    }
    const uint32_t limit = kernel_attribute(call, CK_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (limit == 0 || threads <= limit)
        return;
    ck_print(out, "the block has %" PRIu64 " threads, and the limit is %u, ", threads, limit);
    if (limit == bounds->max_threads)
        ck_print(out, "set by the kernel's __launch_bounds__; ");
    else if (limit == device_limit(call, CK_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
        ck_print(out, "set by the device; ");
    else /* format 1 does not record launch bounds */
        ck_print(out, "set by the kernel's %u registers a thread, or by its __launch_bounds__; ",
                 kernel_attribute(call, CK_CU_FUNC_ATTRIBUTE_NUM_REGS));
}

/* The device's limits on y and z are the two attributes after its limit on x. */
static void explain_sides(const struct ck_call *call, const char *what, cukiln_dim3 size, unsigned limit_on_x,
                          struct ck_text *out)
{
    const uint32_t sides[] = {size.x, size.y, size.z};
    for (unsigned i = 0; i < CK_COUNT(sides); i++) {
        const uint32_t limit = device_limit(call, limit_on_x + i);
        if (limit && sides[i] > limit)
            ck_print(out, "the %s's %c is %u, and the device's limit on it is %u; ", what, "xyz"[i], sides[i],
                     limit);
    }
}

static void explain_cluster(const struct ck_call *call, const cukiln_launch_config *config,
                            struct ck_text *out)
{
    const cukiln_dim3 grid = config->grid;
    const cukiln_dim3 given = ck_with_defaults(config->cluster);
    cukiln_dim3 required;
    ck_call_required_cluster(call, &required);
    const cukiln_dim3 cluster = required.x ? ck_with_defaults(required) : given;
    if (given.x && memcmp(&given, &cluster, sizeof given) != 0)
        ck_print(out, "the cluster is %ux%ux%u, and the kernel's __cluster_dims__ demands %ux%ux%u; ",
                 given.x, given.y, given.z, cluster.x, cluster.y, cluster.z);
    else if (cluster.x && !call->slot->kernel->bounds.grid_counts_clusters &&
             (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z))
        ck_print(out, "the grid is not a whole number of clusters of %ux%ux%u; ", cluster.x, cluster.y,
                 cluster.z);
}

cukiln_status ck_explain_refusal(const struct ck_call *call, const cukiln_launch_config *config,
                                 unsigned result)
{
    if (cukiln_stream_check(call->runtime, config->stream) == CUKILN_ERROR_WRONG_DEVICE)
        return CUKILN_ERROR_WRONG_DEVICE;
    const cukiln_dim3 grid = config->grid;
    const cukiln_dim3 block = config->block;
    char causes[1024];
    struct ck_text out = ck_text_in(causes, sizeof causes);
    explain_threads(call, block, &out);
    explain_sides(call, "block", block, CK_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &out);
    explain_sides(call, "grid", grid, CK_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &out);
    explain_cluster(call, config, &out);
    const cukiln_status status = cukiln_driver_status(result, "the launch");
    return cukiln_fail(status, "%s%s (grid %ux%ux%u, block %ux%ux%u, %u shared bytes, on %s)", causes,
                       cukiln_error_message(), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                       config->shared_bytes, call->runtime->device.label);
}
