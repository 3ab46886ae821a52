/* Device memory: allocation, the default pool, and single copies. */
#include "device/access.h"

/* `*pool` is NULL on a device with none. */
static cukiln_status access_pool(cukiln_runtime *runtime, struct CUstream_st *stream,
                                 struct ck_access *access, struct CUmemPoolHandle_st **pool)
{
    int handle = 0;
    int supported = 0;
    *pool = NULL;
    cukiln_status status = ck_access(runtime, stream, access);
    if (!status)
        status = CK_CALL(access->driver, cuCtxGetDevice, &handle);
    if (!status)
        status = CK_CALL(access->driver, cuDeviceGetAttribute, &supported,
                         CK_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, handle);
    return status || !supported ? status : CK_CALL(access->driver, cuDeviceGetDefaultMemPool, pool, handle);
}

static cukiln_status release(const struct ck_device_driver *driver, struct CUstream_st *stream,
                             const cukiln_buffer *buffer)
{
    if (buffer->pooled)
        return CK_CALL(driver, cuMemFreeAsync, buffer->address, stream);
    const cukiln_status status = CK_CALL(driver, cuStreamSynchronize, stream);
    return status ? status : CK_CALL(driver, cuMemFree_v2, buffer->address);
}

static cukiln_status allocate(cukiln_runtime *runtime, struct CUstream_st *stream, size_t size, bool zeroed,
                              cukiln_buffer *buffer)
{
    if (!buffer)
        return ck_refuse_null("cukiln_alloc");
    *buffer = (cukiln_buffer){0};
    struct ck_access access;
    struct CUmemPoolHandle_st *pool;
    cukiln_status status = access_pool(runtime, stream, &access, &pool);
    if (status || size == 0)
        return status;

    unsigned long long address = 0;
    status = pool ? CK_CALL(access.driver, cuMemAllocFromPoolAsync, &address, size, pool, stream)
                  : CK_CALL(access.driver, cuMemAlloc_v2, &address, size);
    if (status)
        return cukiln_fail(status, "cannot allocate %zu bytes on device %d (%s): %s", size,
                           access.info.device, access.info.device_name, cukiln_error_message());
    const cukiln_buffer made = {
        address, size, access.info.context, access.info.context_id, access.info.device, pool != NULL, {0}};
    if (zeroed)
        status = CK_CALL(access.driver, cuMemsetD8Async, address, 0, size, stream);
    if (status)
        release(access.driver, stream, &made);
    else
        *buffer = made;
    return status;
}

cukiln_status cukiln_alloc(cukiln_runtime *runtime, struct CUstream_st *stream, size_t size,
                           cukiln_buffer *buffer)
{
    return allocate(runtime, stream, size, false, buffer);
}

cukiln_status cukiln_alloc_zeroed(cukiln_runtime *runtime, struct CUstream_st *stream, size_t size,
                                  cukiln_buffer *buffer)
{
    return allocate(runtime, stream, size, true, buffer);
}

static cukiln_status access_range(cukiln_runtime *runtime, struct CUstream_st *stream, cukiln_transfer range,
                                  struct ck_access *access)
{
    const cukiln_status status = ck_access(runtime, stream, access);
    return status ? status : ck_access_check(access, &range);
}

cukiln_status cukiln_free(cukiln_runtime *runtime, struct CUstream_st *stream, cukiln_buffer *buffer)
{
    if (!buffer || !buffer->address)
        return CUKILN_OK;
    if (!buffer->context)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "the buffer is not from cukiln_alloc");
    struct ck_access access;
    cukiln_status status = access_range(runtime, stream, (cukiln_transfer){.buffer = buffer}, &access);
    if (!status)
        status = release(access.driver, stream, buffer);
    if (!status)
        *buffer = (cukiln_buffer){0};
    return status;
}

cukiln_status cukiln_pool_set_release_threshold(cukiln_runtime *runtime, uint64_t bytes)
{
    struct ck_access access;
    struct CUmemPoolHandle_st *pool;
    const cukiln_status status = access_pool(runtime, NULL, &access, &pool);
    if (status || !pool)
        return status;
    return CK_CALL(access.driver, cuMemPoolSetAttribute, pool, CK_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
}

cukiln_status cukiln_pool_usage(cukiln_runtime *runtime, cukiln_pool_figures *figures)
{
    if (!figures)
        return ck_refuse_null("cukiln_pool_usage");
    *figures = (cukiln_pool_figures){0};
    const struct {
        unsigned attribute;
        uint64_t *value;
    } fields[] = {
        {CK_CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &figures->used},
        {CK_CU_MEMPOOL_ATTR_USED_MEM_HIGH, &figures->used_peak},
        {CK_CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &figures->held},
        {CK_CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, &figures->held_peak},
        {CK_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &figures->release_threshold},
    };
    struct ck_access access;
    struct CUmemPoolHandle_st *pool;
    cukiln_status status = access_pool(runtime, NULL, &access, &pool);
    for (size_t i = 0; !status && pool && i < CK_COUNT(fields); i++)
        status = CK_CALL(access.driver, cuMemPoolGetAttribute, pool, fields[i].attribute, fields[i].value);
    return status;
}

cukiln_status cukiln_copy_to_device(cukiln_runtime *runtime, struct CUstream_st *stream,
                                    const cukiln_buffer *buffer, size_t offset, const void *host, size_t size)
{
    struct ck_access access;
    const cukiln_status status =
        access_range(runtime, stream, (cukiln_transfer){buffer, offset, host, size}, &access);
    if (status || size == 0)
        return status;
    return CK_CALL(access.driver, cuMemcpyHtoDAsync_v2, buffer->address + offset, host, size, stream);
}

cukiln_status cukiln_copy_to_host(cukiln_runtime *runtime, struct CUstream_st *stream,
                                  const cukiln_buffer *buffer, size_t offset, void *host, size_t size)
{
    struct ck_access access;
    cukiln_status status =
        access_range(runtime, stream, (cukiln_transfer){buffer, offset, host, size}, &access);
    if (!status && size > 0)
        status = CK_CALL(access.driver, cuMemcpyDtoHAsync_v2, host, buffer->address + offset, size, stream);
    return status ? status : CK_CALL(access.driver, cuStreamSynchronize, stream);
}
