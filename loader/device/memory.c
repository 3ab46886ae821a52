/* Device memory: allocation, and the default pool. */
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

static cukiln_status release(const struct ck_access *access, struct CUstream_st *stream,
                             const cukiln_buffer *buffer)
{
    if (buffer->pooled)
        return CK_CALL_RELAXED(access->driver, cuMemFreeAsync, buffer->address, stream);
    cukiln_status status = ck_refuse_capture(access, stream, "a free on a device with no memory pools");
    if (!status)
        status = CK_CALL_RELAXED(access->driver, cuStreamSynchronize, stream);
    return status ? status : CK_CALL_RELAXED(access->driver, cuMemFree_v2, buffer->address);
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
        return ck_access_end(&access, status);

    unsigned long long address = 0;
    status = pool ? CK_CALL_RELAXED(access.driver, cuMemAllocFromPoolAsync, &address, size, pool, stream)
                  : CK_CALL_RELAXED(access.driver, cuMemAlloc_v2, &address, size);
    if (status)
        return cukiln_fail(ck_access_end(&access, status), "cannot allocate %zu bytes on device %d (%s): %s",
                           size, access.info.device, access.info.device_name, cukiln_error_message());
    const cukiln_buffer made = {
        address, size, access.info.context, access.info.context_id, access.info.device, pool != NULL, {0}};
    if (zeroed)
        status = CK_CALL(access.driver, cuMemsetD8Async, address, 0, size, stream);
    if (status)
        release(&access, stream, &made);
    else
        *buffer = made;
    return ck_access_end(&access, status);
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

cukiln_status cukiln_free(cukiln_runtime *runtime, struct CUstream_st *stream, cukiln_buffer *buffer)
{
    if (!buffer || !buffer->address)
        return CUKILN_OK;
    if (!buffer->context)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "the buffer is not from cukiln_alloc");
    struct ck_access access;
    cukiln_status status = ck_access_range(runtime, stream, (struct ck_range){.buffer = buffer}, &access);
    if (!status)
        status = release(&access, stream, buffer);
    if (!status)
        *buffer = (cukiln_buffer){0};
    return ck_access_end(&access, status);
}

cukiln_status cukiln_pool_set_release_threshold(cukiln_runtime *runtime, uint64_t bytes)
{
    struct ck_access access;
    struct CUmemPoolHandle_st *pool;
    cukiln_status status = access_pool(runtime, NULL, &access, &pool);
    if (!status && pool)
        status = CK_CALL_RELAXED(access.driver, cuMemPoolSetAttribute, pool,
                                 CK_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
    return ck_access_end(&access, status);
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
        status =
            CK_CALL_RELAXED(access.driver, cuMemPoolGetAttribute, pool, fields[i].attribute, fields[i].value);
    return ck_access_end(&access, status);
}
