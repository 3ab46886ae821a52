#include "device/access.h"

cukiln_status ck_device_driver(const struct ck_device_driver **driver)
{
#define ENTRY(name, ...) {#name, offsetof(struct ck_device_driver, name)},
    static const struct ck_entry entries[] = {CK_DEVICE_ENTRIES(ENTRY) CK_OLDER_DEVICE_ENTRIES(ENTRY)};

    /* A copy for each thread needs no lock, which a forked child could find held. */
    static _Thread_local struct ck_device_driver table;
    static _Thread_local bool found;
    *driver = &table;
    const cukiln_status status = found ? CUKILN_OK : ck_find_entries(entries, CK_COUNT(entries), &table);
    found = status == CUKILN_OK;
    return status;
}

cukiln_status ck_access(cukiln_runtime *runtime, struct CUstream_st *stream, struct ck_access *access)
{
    struct CUctx_st *current = NULL;
    access->pushed = false;
    cukiln_status status = ck_device_driver(&access->driver);
    if (!status)
        status = cukiln_stream_check(runtime, stream);
    if (!status)
        status = cukiln_info(runtime, &access->info);
    if (!status)
        status = CK_CALL(access->driver, cuCtxGetCurrent, &current);
    if (status || current == access->info.context)
        return status;
    status = CK_CALL(access->driver, cuCtxPushCurrent_v2, access->info.context);
    access->pushed = status == CUKILN_OK;
    return status;
}

cukiln_status ck_access_end(const struct ck_access *access, cukiln_status status)
{
    if (access->pushed)
        access->driver->cuCtxPopCurrent_v2(&(struct CUctx_st *){NULL});
    return status;
}

cukiln_status ck_access_check(const struct ck_access *access, struct ck_range range)
{
    const cukiln_buffer *buffer = range.buffer;
    if (!buffer)
        return ck_refuse_null("a call that needs a buffer");
    const bool foreign = buffer->context && buffer->context != access->info.context;
    if (foreign && buffer->device == access->info.device)
        return cukiln_fail(
            CUKILN_ERROR_WRONG_DEVICE,
            "the buffer belongs to another context on the runtime's own device %d (%s): use the "
            "runtime that allocated it",
            access->info.device, access->info.device_name);
    if (foreign) {
        struct ck_driver driver;
        struct ck_device other = {0};
        if (ck_driver_open(&driver) == CUKILN_OK)
            ck_device_by_ordinal(&driver, buffer->device, &other);
        return cukiln_fail(CUKILN_ERROR_WRONG_DEVICE,
                           "the buffer belongs to another context, on device %d (%s), and the runtime is on "
                           "device %d (%s)",
                           buffer->device, other.name, access->info.device, access->info.device_name);
    }
    if (buffer->context && !buffer->pooled && buffer->context_id != access->info.context_id)
        return cukiln_fail(CUKILN_ERROR_RESET, "the buffer was lost with its context, which has ended since");
    if (range.offset > buffer->size || range.size > buffer->size - range.offset)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "%zu bytes at offset %zu overrun a buffer of %zu",
                           range.size, range.offset, buffer->size);
    return CUKILN_OK;
}

cukiln_status ck_access_range(cukiln_runtime *runtime, struct CUstream_st *stream, struct ck_range range,
                              struct ck_access *access)
{
    const cukiln_status status = ck_access(runtime, stream, access);
    return status ? status : ck_access_check(access, range);
}

cukiln_status ck_refuse_capture(const struct ck_access *access, struct CUstream_st *stream, const char *what)
{
    unsigned capture_status = 0;
    const cukiln_status status = CK_CALL(access->driver, cuStreamIsCapturing, stream, &capture_status);
    if (status || capture_status != CK_CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return status;
    return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                       "the stream is capturing, and a graph cannot hold %s: end the capture first", what);
}

static _Thread_local unsigned usual_mode;

void ck_relax(const struct ck_device_driver *driver)
{
    usual_mode = CK_CU_STREAM_CAPTURE_MODE_RELAXED;
    driver->cuThreadExchangeStreamCaptureMode(&usual_mode);
}

unsigned ck_unrelax(const struct ck_device_driver *driver, unsigned result)
{
    if (usual_mode != CK_CU_STREAM_CAPTURE_MODE_RELAXED)
        driver->cuThreadExchangeStreamCaptureMode(&usual_mode);
    return result;
}
