/* Single copies: to the device, from it, and within it. */
#include "device/access.h"

static cukiln_status access_copy(cukiln_runtime *runtime, struct CUstream_st *stream, struct ck_range range,
                                 const void *host, struct ck_access *access)
{
    const cukiln_status status = ck_access_range(runtime, stream, range, access);
    return status || host || range.size == 0 ? status : ck_refuse_null("a copy");
}

cukiln_status cukiln_copy_to_device(cukiln_runtime *runtime, struct CUstream_st *stream,
                                    const cukiln_buffer *buffer, size_t offset, const void *host, size_t size)
{
    struct ck_access access;
    cukiln_status status =
        access_copy(runtime, stream, (struct ck_range){buffer, offset, size}, host, &access);
    if (!status && size > 0)
        status = CK_CALL_RELAXED(access.driver, cuMemcpyHtoDAsync_v2, buffer->address + offset, host, size,
                                 stream);
    return ck_access_end(&access, status);
}

static cukiln_status queue_to_host(const struct ck_access *access, struct CUstream_st *stream,
                                   struct ck_range range, void *host)
{
    if (range.size == 0)
        return CUKILN_OK;
    return CK_CALL_RELAXED(access->driver, cuMemcpyDtoHAsync_v2, host, range.buffer->address + range.offset,
                           range.size, stream);
}

cukiln_status cukiln_copy_to_host_async(cukiln_runtime *runtime, struct CUstream_st *stream,
                                        const cukiln_buffer *buffer, size_t offset, void *host, size_t size)
{
    const struct ck_range range = {buffer, offset, size};
    struct ck_access access;
    cukiln_status status = access_copy(runtime, stream, range, host, &access);
    if (!status)
        status = queue_to_host(&access, stream, range, host);
    return ck_access_end(&access, status);
}

cukiln_status cukiln_copy_to_host(cukiln_runtime *runtime, struct CUstream_st *stream,
                                  const cukiln_buffer *buffer, size_t offset, void *host, size_t size)
{
    const struct ck_range range = {buffer, offset, size};
    struct ck_access access;
    cukiln_status status = access_copy(runtime, stream, range, host, &access);
    if (!status)
        status = ck_refuse_capture(&access, stream, "cukiln_copy_to_host (it can hold the _async form)");
    if (!status)
        status = queue_to_host(&access, stream, range, host);
    if (!status)
        status = CK_CALL_RELAXED(access.driver, cuStreamSynchronize, stream);
    return ck_access_end(&access, status);
}

static cukiln_status queue_on_device(const struct ck_access *access, struct CUstream_st *stream,
                                     uint64_t target, uint64_t source, size_t size)
{
    const uint64_t distance = target > source ? target - source : source - target;
    if (distance < size)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "the two ranges of %zu bytes overlap: copy through a third buffer", size);
    return CK_CALL(access->driver, cuMemcpyDtoDAsync_v2, target, source, size, stream);
}

cukiln_status cukiln_copy_on_device(cukiln_runtime *runtime, struct CUstream_st *stream,
                                    const cukiln_buffer *to, size_t to_offset, const cukiln_buffer *from,
                                    size_t from_offset, size_t size)
{
    struct ck_access access;
    cukiln_status status = ck_access_range(runtime, stream, (struct ck_range){to, to_offset, size}, &access);
    if (!status)
        status = ck_access_check(&access, (struct ck_range){from, from_offset, size});
    if (!status && size > 0)
        status = queue_on_device(&access, stream, to->address + to_offset, from->address + from_offset, size);
    return ck_access_end(&access, status);
}
