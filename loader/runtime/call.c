#include "runtime/call.h"

enum {
    FIRST_SM_WITH_CLUSTERS = 90,
    PORTABLE_CLUSTER_BLOCKS = 8
};

cukiln_status ck_call_begin_cold(struct ck_call *call, cukiln_kernel kernel)
{
    cukiln_status status = ck_context_enter(call->runtime, &call->pushed);
    if (!status)
        status = ck_slot_find_cold(call->runtime, kernel, &call->slot);
    return status ? ck_context_leave(call->runtime, call->pushed, status) : status;
}

cukiln_status ck_call_fail(const struct ck_call *call, cukiln_status status)
{
    return cukiln_fail(status, "kernel \"%.2000s\" of area \"%s\": %s", ck_kernel_title(call->slot->kernel),
                       call->runtime->modules[call->area_index].area->name, cukiln_error_message());
}

cukiln_status ck_call_required_cluster(const struct ck_call *call, cukiln_dim3 *cluster)
{
    static const unsigned attributes[] = {CK_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                          CK_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                          CK_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH};
    int sizes[CK_COUNT(attributes)] = {0};
    const bool has_clusters = call->runtime->device.sm >= FIRST_SM_WITH_CLUSTERS;
    cukiln_status status = CUKILN_OK;
    for (size_t i = 0; has_clusters && !status && i < CK_COUNT(attributes); i++)
        status = CK_CALL(&call->runtime->driver, cuFuncGetAttribute, &sizes[i], attributes[i],
                         call->slot->function);
    *cluster = (cukiln_dim3){(uint32_t)sizes[0], (uint32_t)sizes[1], (uint32_t)sizes[2]};
    return status;
}

cukiln_status ck_call_allow_cluster(const struct ck_call *call, cukiln_dim3 cluster)
{
    if (ck_volume(cluster) <= PORTABLE_CLUSTER_BLOCKS)
        return CUKILN_OK;
    return CK_CALL(&call->runtime->driver, cuFuncSetAttribute, call->slot->function,
                   CK_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
}

/* This cannot wait for the driver to refuse a launch, since a refusal ends a stream's capture. */
static cukiln_status allow_required_cluster(const struct ck_call *call)
{
    cukiln_dim3 cluster;
    cukiln_status status = ck_call_required_cluster(call, &cluster);
    if (!status)
        status = ck_call_allow_cluster(call, cluster);
    if (!status)
        call->slot->prepared = true;
    return status;
}

/* A function that was given a mode has no limit to raise, and may pass the device's usual one. */
static bool has_shared_memory_mode(const struct ck_call *call)
{
    int mode = 0;
    return call->runtime->driver.cuFuncGetAttribute(&mode, CK_CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE,
                                                    call->slot->function) == 0 &&
           mode != 0;
}

static cukiln_status raise_shared_limit(const struct ck_call *call, uint32_t bytes)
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
        return has_shared_memory_mode(call) ? CUKILN_OK
                                            : cukiln_fail(CUKILN_ERROR_SHARED_MEMORY,
                                                          "%u bytes of dynamic shared memory and %d of "
                                                          "static exceed the %d that %s has for a block",
                                                          bytes, fixed, most, call->runtime->device.label);
    if (!status && (int)bytes > allowed) {
        allowed = (int)bytes;
        status = CK_CALL(driver, cuFuncSetAttribute, function,
                         CK_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, allowed);
    }
    if (!status)
        call->slot->shared_allowed = (uint32_t)allowed;
    return status;
}

cukiln_status ck_call_prepare_cold(const struct ck_call *call, uint32_t shared_bytes)
{
    /* Under the lock, so that the limit only rises. */
    struct ck_mutex *lock = &call->runtime->modules[call->area_index].lock;
    ck_os_lock(lock);
    cukiln_status status = call->slot->prepared ? CUKILN_OK : allow_required_cluster(call);
    if (!status && shared_bytes > call->slot->shared_allowed)
        status = raise_shared_limit(call, shared_bytes);
    ck_os_unlock(lock);
    return status;
}
