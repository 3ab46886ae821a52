/* Launches, checked against the kernel's parameters and the device's limits. */
#include "runtime/lookup.h"

#include <stdlib.h>
#include <string.h>

enum {
    ARGUMENTS_ON_STACK = 64,
    PORTABLE_CLUSTER_BLOCKS = 8
};

struct call {
    cukiln_runtime *runtime;
    cukiln_kernel kernel;
    struct ck_slot *slot;
};

/* Puts the kernel's name before this thread's message. */
static cukiln_status name_the_kernel(const struct call *call, cukiln_status status)
{
    const struct ck_area *area = &call->runtime->table.areas.items[call->kernel.area_index];
    return cukiln_fail(status, "kernel \"%s\" of area \"%s\": %s",
                       ck_kernel_title(&area->kernels.items[call->kernel.index]), area->name,
                       cukiln_error_message());
}

static cukiln_status gather_arguments(const struct ck_slot *slot, const cukiln_argument *arguments,
                                      size_t count, void **values)
{
    for (size_t i = 0; i < count; i++) {
        const size_t size = slot->parameters[i].size;
        if (!arguments[i].value)
            return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS, "argument %zu has no value: pass its address",
                               i + 1);
        if (arguments[i].size != size)
            return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS,
                               "argument %zu has %zu bytes, and its parameter has %zu", i + 1,
                               arguments[i].size, size);
        values[i] = (void *)arguments[i].value;
    }
    return CUKILN_OK;
}

CUKILN_COLD static cukiln_status raise_shared_limit(const struct call *call, uint32_t bytes)
{
    const struct ck_driver *driver = &call->runtime->driver;
    struct CUfunc_st *function = call->slot->function;
    int most = 0;
    int fixed = 0;
    int allowed = 0;
    cukiln_status status =
        CK_CALL(driver, cuDeviceGetAttribute, &most, CK_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                call->runtime->device.handle);
    if (!status)
        status =
            CK_CALL(driver, cuFuncGetAttribute, &fixed, CK_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    if (!status)
        status = CK_CALL(driver, cuFuncGetAttribute, &allowed,
                         CK_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
    if (!status && (int64_t)bytes + fixed > most)
        return cukiln_fail(
            CUKILN_ERROR_SHARED_MEMORY,
            "%u bytes of dynamic shared memory and %d of static exceed the %d that %s has for a block", bytes,
            fixed, most, call->runtime->device.label);
    if (!status && (int)bytes > allowed) {
        allowed = (int)bytes;
        status = CK_CALL(driver, cuFuncSetAttribute, function,
                         CK_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, allowed);
    }
    if (!status)
        call->slot->shared_allowed = (uint32_t)allowed;
    return status;
}

static cukiln_status allow_shared(const struct call *call, uint32_t bytes)
{
    if (bytes <= call->slot->shared_allowed)
        return CUKILN_OK;
    /* Under the lock, so that the limit only rises. */
    struct ck_mutex *lock = &call->runtime->modules[call->kernel.area_index].lock;
    ck_os_lock(lock);
    const cukiln_status status = raise_shared_limit(call, bytes);
    ck_os_unlock(lock);
    return status;
}

static cukiln_dim3 with_defaults(cukiln_dim3 size)
{
    return (cukiln_dim3){size.x, size.y ? size.y : 1, size.z ? size.z : 1};
}

static unsigned queue_with_attributes(const struct call *call, const cukiln_launch_config *config,
                                      void **values)
{
    const struct ck_driver *driver = &call->runtime->driver;
    const cukiln_dim3 cluster = with_defaults(config->cluster);
    struct ck_launch_attribute attributes[2];
    struct ck_launch_config launch = {with_defaults(config->grid),
                                      with_defaults(config->block),
                                      config->shared_bytes,
                                      config->stream,
                                      attributes,
                                      0};
    if (config->cooperative)
        attributes[launch.attribute_count++] =
            (struct ck_launch_attribute){CK_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {{1}}};
    if (cluster.x)
        attributes[launch.attribute_count++] = (struct ck_launch_attribute){
            CK_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {{cluster.x, cluster.y, cluster.z}}};

    unsigned result = 0;
    if ((uint64_t)cluster.x * cluster.y * cluster.z > PORTABLE_CLUSTER_BLOCKS)
        result = driver->cuFuncSetAttribute(call->slot->function,
                                            CK_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
    return result ? result
                  : driver->cuLaunchKernelEx((const struct CUlaunchConfig_st *)&launch, call->slot->function,
                                             values, NULL);
}

CUKILN_COLD static cukiln_status explain_refusal(const struct call *call, const cukiln_launch_config *config,
                                                 unsigned result)
{
    const cukiln_runtime *runtime = call->runtime;
    if (cukiln_stream_check(call->runtime, config->stream) == CUKILN_ERROR_WRONG_DEVICE)
        return CUKILN_ERROR_WRONG_DEVICE;
    const cukiln_dim3 grid = with_defaults(config->grid);
    const cukiln_dim3 block = with_defaults(config->block);
    const cukiln_status status = cukiln_driver_status(result, "the launch");
    return cukiln_fail(status, "%s (grid %ux%ux%u, block %ux%ux%u, %u shared bytes, on %s)",
                       cukiln_error_message(), grid.x, grid.y, grid.z, block.x, block.y, block.z,
                       config->shared_bytes, runtime->device.label);
}

static cukiln_status queue(const struct call *call, const cukiln_launch_config *config, void **values)
{
    const cukiln_dim3 grid = with_defaults(config->grid);
    const cukiln_dim3 block = with_defaults(config->block);
    const unsigned result = config->cooperative || config->cluster.x
                                ? queue_with_attributes(call, config, values)
                                : call->runtime->driver.cuLaunchKernel(
                                      call->slot->function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                      config->shared_bytes, config->stream, values, NULL);
    return result ? explain_refusal(call, config, result) : CUKILN_OK;
}

static cukiln_status check_and_queue(const struct call *call, const cukiln_launch_config *config,
                                     const cukiln_argument *arguments, size_t count)
{
    static const cukiln_launch_config zeros;
    if (memcmp(config->reserved, zeros.reserved, sizeof zeros.reserved) != 0)
        return cukiln_fail(
            CUKILN_ERROR_INVALID_ARGUMENT,
            "the launch sets a field that this cukiln does not know: start its config from zeros");
    if (!config->cluster.x && (config->cluster.y || config->cluster.z))
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "the cluster has a y or z, and no x");
    if (count != call->slot->parameter_count)
        return cukiln_fail(CUKILN_ERROR_KERNEL_ARGUMENTS, "it takes %u arguments, and was given %zu",
                           call->slot->parameter_count, count);

    void *few[ARGUMENTS_ON_STACK];
    void **values = count <= ARGUMENTS_ON_STACK ? few : calloc(count, sizeof *values);
    if (!values)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for %zu arguments", count);
    cukiln_status status = gather_arguments(call->slot, arguments, count, values);
    if (!status)
        status = allow_shared(call, config->shared_bytes);
    if (!status)
        status = queue(call, config, values);
    if (values != few)
        free(values);
    return status;
}

cukiln_status cukiln_launch(cukiln_runtime *runtime, cukiln_kernel kernel, const cukiln_launch_config *config,
                            const cukiln_argument *arguments, size_t count)
{
    if (!config || (count && !arguments))
        return ck_refuse_null("cukiln_launch");
    struct call call = {runtime, kernel, NULL};
    cukiln_status status = ck_slot_find(runtime, kernel, &call.slot);
    if (status)
        return status;
    status = check_and_queue(&call, config, arguments, count);
    return status ? name_the_kernel(&call, status) : status;
}

cukiln_status cukiln_block_size(cukiln_runtime *runtime, cukiln_kernel kernel, uint32_t shared_bytes,
                                uint32_t *threads, uint32_t *blocks)
{
    if (!threads)
        return ck_refuse_null("cukiln_block_size");
    struct call call = {runtime, kernel, NULL};
    cukiln_status status = ck_slot_find(runtime, kernel, &call.slot);
    if (status)
        return status;
    int grid = 0;
    int block = 0;
    status = allow_shared(&call, shared_bytes);
    if (!status)
        status = CK_CALL(&runtime->driver, cuOccupancyMaxPotentialBlockSize, &grid, &block,
                         call.slot->function, NULL, shared_bytes, 0);
    *threads = (uint32_t)block;
    if (blocks)
        *blocks = (uint32_t)grid;
    return status ? name_the_kernel(&call, status) : status;
}
