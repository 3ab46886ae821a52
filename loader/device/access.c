#include "device/access.h"

cukiln_status ck_device_driver(const struct ck_device_driver **driver)
{
#define ENTRY(name, ...) {#name, offsetof(struct ck_device_driver, name)},
    static const struct ck_entry entries[] = {CK_DEVICE_ENTRIES(ENTRY)};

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
    cukiln_status status = ck_device_driver(&access->driver);
    if (!status)
        status = cukiln_stream_check(runtime, stream);
    return status ? status : cukiln_info(runtime, &access->info);
}

cukiln_status ck_access_check(const struct ck_access *access, const cukiln_transfer *transfer)
{
    const cukiln_buffer *buffer = transfer->buffer;
    if (!buffer || (!transfer->host && transfer->size))
        return ck_refuse_null("a copy");
    if (buffer->context && buffer->context != access->info.context) {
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
    if (transfer->offset > buffer->size || transfer->size > buffer->size - transfer->offset)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "%zu bytes at offset %zu overrun a buffer of %zu",
                           transfer->size, transfer->offset, buffer->size);
    return CUKILN_OK;
}
