#include "device/access.h"

cukiln_status cukiln_device_count(int32_t *count)
{
    if (!count)
        return ck_refuse_null("cukiln_device_count");
    *count = 0;
    const struct ck_device_driver *driver = NULL;
    cukiln_status status = cukiln_driver_start(NULL);
    if (status)
        return status == CUKILN_ERROR_NO_DEVICE ? CUKILN_OK : status;
    status = ck_device_driver(&driver);
    return status ? status : CK_CALL(driver, cuDeviceGetCount, count);
}

static cukiln_status query_attributes(const struct ck_device_driver *driver, int handle,
                                      cukiln_device_info *info)
{
    enum {
        MAJOR,
        MINOR,
        MULTIPROCESSORS,
        SHARED,
        POOLS,
        INTEGRATED,
        COUNT
    };
    static const unsigned attributes[COUNT] = {
        [MAJOR] = CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        [MINOR] = CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
        [MULTIPROCESSORS] = CK_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
        [SHARED] = CK_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        [POOLS] = CK_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
        [INTEGRATED] = CK_CU_DEVICE_ATTRIBUTE_INTEGRATED,
    };
    int values[COUNT] = {0};
    cukiln_status status = CUKILN_OK;
    for (size_t i = 0; !status && i < COUNT; i++)
        status = CK_CALL(driver, cuDeviceGetAttribute, &values[i], attributes[i], handle);
    info->sm = (uint32_t)(values[MAJOR] * 10 + values[MINOR]);
    info->multiprocessors = (uint32_t)values[MULTIPROCESSORS];
    info->shared_memory_per_block = (uint32_t)values[SHARED];
    info->memory_pools = values[POOLS] != 0;
    info->integrated = values[INTEGRATED] != 0;
    return status;
}

cukiln_status cukiln_device_query(int32_t device, cukiln_device_info *info)
{
    if (!info)
        return ck_refuse_null("cukiln_device_query");
    *info = (cukiln_device_info){0};
    const struct ck_device_driver *driver = NULL;
    int32_t count = 0;
    int handle = 0;
    size_t memory = 0;
    cukiln_status status = cukiln_device_count(&count);
    if (!status && (device < 0 || device >= count))
        return cukiln_fail(CUKILN_ERROR_NO_DEVICE, "there is no device %d: the driver sees %d", device,
                           count);
    if (!status)
        status = ck_device_driver(&driver);
    if (!status)
        status = CK_CALL(driver, cuDeviceGet, &handle, device);
    if (!status)
        status = CK_CALL(driver, cuDeviceGetName, info->name, (int)sizeof info->name - 1, handle);
    if (!status)
        status = CK_CALL(driver, cuDeviceTotalMem_v2, &memory, handle);
    info->total_memory = memory;
    return status ? status : query_attributes(driver, handle, info);
}

cukiln_status cukiln_device_memory(cukiln_runtime *runtime, uint64_t *free_bytes, uint64_t *total_bytes)
{
    if (!free_bytes || !total_bytes)
        return ck_refuse_null("cukiln_device_memory");
    struct ck_access access;
    size_t available = 0;
    size_t total = 0;
    cukiln_status status = ck_access(runtime, NULL, &access);
    if (!status)
        status = CK_CALL(access.driver, cuMemGetInfo_v2, &available, &total);
    *free_bytes = available;
    *total_bytes = total;
    return status;
}
