/* Launches, checked against the kernel's parameters and the device's limits. */
#include "runtime/check.h"
#include "runtime/launch_log.h"
#include "runtime/parameters.h"
#include "runtime/refusal.h"

#include <stdlib.h>
#include <string.h>

enum {
    ARGUMENTS_ON_STACK = 64,
    ATTRIBUTES_FROM_FIELDS = 4 /* cooperative, cluster, programmatic_serialization and priority */
};

static bool has_attributes(const cukiln_launch_config *config)
{
    return config->cooperative || config->cluster.x || config->programmatic_serialization ||
           config->priority || config->attribute_count;
}

/* A launch that sets its own mode of shared memory needs no opt-in, and the driver alone knows its limit. */
static uint32_t shared_bytes_to_allow(const cukiln_launch_config *config)
{
    const struct ck_launch_attribute *attributes = (const struct ck_launch_attribute *)config->attributes;
    for (uint32_t i = 0; i < config->attribute_count; i++)
        if (attributes[i].id == CK_CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE &&
            attributes[i].value.words[0] != 0)
            return 0;
    return config->shared_bytes;
}

/* Returns how many it wrote. */
static unsigned gather_attributes(const cukiln_launch_config *config, struct ck_launch_attribute *attributes)
{
    const cukiln_dim3 cluster = ck_with_defaults(config->cluster);
    unsigned count = 0;
    if (config->cooperative)
        attributes[count++] = (struct ck_launch_attribute){CK_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {{1}}};
    if (cluster.x)
        attributes[count++] = (struct ck_launch_attribute){CK_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                           {{cluster.x, cluster.y, cluster.z}}};
    if (config->programmatic_serialization)
        attributes[count++] =
            (struct ck_launch_attribute){CK_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {{1}}};
    if (config->priority)
        attributes[count++] =
            (struct ck_launch_attribute){CK_CU_LAUNCH_ATTRIBUTE_PRIORITY, {{(unsigned)config->priority}}};
    if (config->attribute_count)
        memcpy(attributes + count, config->attributes, config->attribute_count * sizeof *attributes);
    return count + config->attribute_count;
}

static cukiln_status queue_with_attributes(const struct ck_call *call, const cukiln_launch_config *config,
                                           void **values)
{
    struct ck_launch_attribute attributes[ATTRIBUTES_FROM_FIELDS + CUKILN_MAX_LAUNCH_ATTRIBUTES];
    const struct ck_launch_config launch = {
        .grid = config->grid,
        .block = config->block,
        .shared_bytes = config->shared_bytes,
        .stream = config->stream,
        .attributes = attributes,
        .attribute_count = gather_attributes(config, attributes),
    };
    for (unsigned i = 0; i < launch.attribute_count; i++) {
        if (attributes[i].id != CK_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            continue;
        const unsigned *sides = attributes[i].value.words;
        const cukiln_status status = ck_call_allow_cluster(call, (cukiln_dim3){sides[0], sides[1], sides[2]});
        if (status)
            return status;
    }
    const unsigned result = call->runtime->driver.cuLaunchKernelEx((const struct CUlaunchConfig_st *)&launch,
                                                                   call->slot->function, values, NULL);
    return result ? ck_explain_refusal(call, config, result) : CUKILN_OK;
}

static cukiln_status queue(const struct ck_call *call, const cukiln_launch_config *config, void **values)
{
    if (has_attributes(config))
        return queue_with_attributes(call, config, values);
    const cukiln_dim3 grid = config->grid;
    const cukiln_dim3 block = config->block;
    const unsigned result =
        call->runtime->driver.cuLaunchKernel(call->slot->function, grid.x, grid.y, grid.z, block.x, block.y,
                                             block.z, config->shared_bytes, config->stream, values, NULL);
    return result ? ck_explain_refusal(call, config, result) : CUKILN_OK;
}

static bool is_empty(cukiln_dim3 size)
{
    return !size.x || !size.y || !size.z;
}

static cukiln_status refuse_empty(const char *what, cukiln_dim3 size)
{
    return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                       "the %s {%u, %u, %u} is empty: skip a launch that has no work, and write a %s of one "
                       "dimension as {n, 1, 1}",
                       what, size.x, size.y, size.z, what);
}

static cukiln_status check_config(const cukiln_launch_config *config)
{
    static const cukiln_launch_config zeros;
    if (memcmp(config->reserved, zeros.reserved, sizeof zeros.reserved) != 0 ||
        memcmp(config->reserved_end, zeros.reserved_end, sizeof zeros.reserved_end) != 0)
        return cukiln_fail(
            CUKILN_ERROR_INVALID_ARGUMENT,
            "the launch sets a field that this cukiln does not know: start its config from zeros");
    if (!config->cluster.x && (config->cluster.y > 1 || config->cluster.z > 1))
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "the cluster has a y or z, and no x");
    if (config->attribute_count > CUKILN_MAX_LAUNCH_ATTRIBUTES)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "the launch has %u attributes, and the limit is %d",
                           config->attribute_count, CUKILN_MAX_LAUNCH_ATTRIBUTES);
    if (config->attribute_count && !config->attributes)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "the launch has an attribute_count, and no attributes");
    if (is_empty(config->grid))
        return refuse_empty("grid", config->grid);
    return is_empty(config->block) ? refuse_empty("block", config->block) : CUKILN_OK;
}

static cukiln_status check_and_queue(const struct ck_call *call, const cukiln_launch_config *config,
                                     const cukiln_argument *arguments, size_t count)
{
    cukiln_status status = check_config(config);
    if (status)
        return status;
    if (count != call->slot->kernel->layout.count)
        return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS, "it takes %zu arguments, and was given %zu",
                           call->slot->kernel->layout.count, count);

    void *few[ARGUMENTS_ON_STACK];
    void **values = count <= ARGUMENTS_ON_STACK ? few : calloc(count, sizeof *values);
    if (!values)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for %zu arguments", count);
    const bool checking = call->runtime->options.check_launches;
    status = ck_arguments_gather(call->slot->kernel->layout, arguments, values);
    if (!status && call->runtime->logs_launches)
        ck_log_launch(call, config, values);
    if (!status)
        status = ck_call_prepare(call, shared_bytes_to_allow(config));
    if (!status && checking)
        status = ck_check_before_launch(call, config, values);
    if (!status)
        status = queue(call, config, values);
    if (!status && checking)
        status = ck_check_after_launch(call, config->stream);
    if (values != few)
        free(values);
    return status;
}

cukiln_status cukiln_launch(cukiln_runtime *runtime, cukiln_kernel kernel, const cukiln_launch_config *config,
                            const cukiln_argument *arguments, size_t count)
{
    if (!config || (count && !arguments))
        return ck_refuse_null("cukiln_launch");
    struct ck_call call;
    cukiln_status status = ck_call_begin(&call, runtime, kernel);
    if (status)
        return status;
    status = check_and_queue(&call, config, arguments, count);
    return ck_call_end(&call, status);
}
