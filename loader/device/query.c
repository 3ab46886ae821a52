#include "device/access.h"

#include <string.h>

cukiln_status cukiln_device_count(int32_t *count)
{
    if (!count)
        return ck_refuse_null("cukiln_device_count");
    *count = 0;
    struct ck_driver driver;
    const cukiln_status status = ck_driver_open(&driver);
    if (status)
        return status == CUKILN_ERROR_NO_DEVICE ? CUKILN_OK : status;
    return CK_CALL(&driver, cuDeviceGetCount, count);
}

static cukiln_status query_capacities(int handle, cukiln_device_info *info)
{
    static const unsigned attributes[] = {
        CK_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, CK_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        CK_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, CK_CU_DEVICE_ATTRIBUTE_INTEGRATED};
    int values[CK_COUNT(attributes)] = {0};
    size_t memory = 0;
    const struct ck_device_driver *driver = NULL;
    cukiln_status status = ck_device_driver(&driver);
    if (!status)
        status = CK_CALL(driver, cuDeviceTotalMem_v2, &memory, handle);
    for (size_t i = 0; !status && i < CK_COUNT(attributes); i++)
        status = CK_CALL(driver, cuDeviceGetAttribute, &values[i], attributes[i], handle);
    info->total_memory = memory;
    info->multiprocessors = (uint32_t)values[0];
    info->shared_memory_per_block = (uint32_t)values[1];
    info->memory_pools = values[2] != 0;
    info->integrated = values[3] != 0;
    return status;
}

cukiln_status cukiln_device_query(int32_t device, cukiln_device_info *info)
{
    if (!info)
        return ck_refuse_null("cukiln_device_query");
    *info = (cukiln_device_info){0};
    struct ck_driver driver;
    struct ck_device found;
    cukiln_status status = ck_driver_open(&driver);
    if (!status)
        status = ck_device_choose(&driver, device, &found);
    if (status)
        return status;
    _Static_assert(sizeof info->name == sizeof found.name, "the names have one size");
    memcpy(info->name, found.name, sizeof info->name);
    info->sm = found.sm;
    return query_capacities(found.handle, info);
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
    return ck_access_end(&access, status);
}
