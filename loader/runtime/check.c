#include "runtime/check.h"

#include "runtime/pointers.h"
#include "runtime/report.h"

#include <string.h>

/* Bits of a slot's `warnings`. */
enum warning {
    WARNED_OF_UNKNOWN_TYPES = 1 << 0,
    WARNED_OF_END_POINTER = 1 << 1,
    WARNED_OF_HEAP_POINTER = 1 << 2
};

/* Once for each kernel. */
static void warn(const struct ck_call *call, enum warning warning, struct ck_label text)
{
    if (!(atomic_fetch_or(&call->slot->warnings, (uint8_t)warning) & warning))
        ck_warn(call->runtime, "kernel \"%.1000s\" of area \"%s\": %s", ck_kernel_title(call->slot->kernel),
                call->runtime->modules[call->area_index].area->name, text.text);
}

/* Puts the thread in the relaxed mode until leave_site, since in any other a wait ends every capture in the
 * process. */
static cukiln_status enter_site(const struct ck_call *call, struct CUstream_st *stream,
                                struct ck_launch_site *site)
{
#define ENTRY(name, ...) {#name, offsetof(struct ck_check_driver, name)},
    static const struct ck_entry entries[] = {CK_CHECK_ENTRIES(ENTRY) CK_OLDER_CHECK_ENTRIES(ENTRY)};
    static _Thread_local struct ck_check_driver driver;
    static _Thread_local bool found;
    *site = (struct ck_launch_site){call->runtime, &driver, NULL, CK_CU_STREAM_CAPTURE_MODE_RELAXED};
    cukiln_status status = found ? CUKILN_OK : ck_find_entries(entries, CK_COUNT(entries), &driver);
    found = status == CUKILN_OK;

    unsigned capture_status = 0;
    struct CUgraph_st *graph = NULL;
    if (!status)
        status =
            CK_CALL(&driver, cuStreamGetCaptureInfo_v2, stream, &capture_status, NULL, &graph, NULL, NULL);
    if (!status && capture_status == CK_CU_STREAM_CAPTURE_STATUS_ACTIVE)
        site->capture = graph;
    return status ? status : CK_CALL(&driver, cuThreadExchangeStreamCaptureMode, &site->capture_mode);
}

static cukiln_status leave_site(struct ck_launch_site *site, cukiln_status status)
{
    site->driver->cuThreadExchangeStreamCaptureMode(&site->capture_mode);
    return status;
}

static cukiln_status wait_unless_capturing(const struct ck_launch_site *site, struct CUstream_st *stream)
{
    return site->capture ? CUKILN_OK : CK_CALL(site->driver, cuStreamSynchronize, stream);
}

static cukiln_status check_argument(const struct ck_call *call, const struct ck_launch_site *site,
                                    size_t index, const void *value)
{
    const struct ck_parameter *parameter = &call->slot->kernel->layout.items[index];
    if (!parameter->is_pointer && !parameter->type && parameter->size == sizeof(uint64_t))
        warn(
            call, WARNED_OF_UNKNOWN_TYPES,
            ck_label("its pointers go unchecked, since the table does not say which parameters they are; one "
                     "of format 1 never does"));
    if (!parameter->is_pointer || parameter->size != sizeof(uint64_t))
        return CUKILN_OK;

    uint64_t address;
    memcpy(&address, value, sizeof address);
    enum ck_doubt doubt = CK_NO_DOUBT;
    const cukiln_status status = ck_pointer_check(site, address, &doubt);
    if (status)
        return cukiln_fail(status, "parameter %zu (%.200s): %s", index + 1,
                           parameter->type ? parameter->type : "a pointer", cukiln_error_message());
    if (doubt == CK_PAST_THE_END)
        warn(call, WARNED_OF_END_POINTER,
             ck_label(
                 "parameter %zu points just past the end of an allocation: that is right for the end of a "
                 "range, and wrong for a buffer that was freed",
                 index + 1));
    if (doubt == CK_MAYBE_IN_HEAP)
        warn(
            call, WARNED_OF_HEAP_POINTER,
            ck_label("parameter %zu is in no allocation that the driver knows: that is right for memory from "
                     "a kernel's malloc, and wrong for a buffer that was freed",
                     index + 1));
    return CUKILN_OK;
}

cukiln_status ck_check_before_launch(const struct ck_call *call, const cukiln_launch_config *config,
                                     void *const *values)
{
    struct ck_launch_site site;
    cukiln_status status = cukiln_stream_check(call->runtime, config->stream);
    if (!status)
        status = enter_site(call, config->stream, &site);
    if (status)
        return status;
    for (size_t i = 0; !status && i < call->slot->kernel->layout.count; i++)
        status = check_argument(call, &site, i, values[i]);
    if (!status && (status = wait_unless_capturing(&site, config->stream)))
        cukiln_fail(status, "it was not launched, since earlier work failed: %s", cukiln_error_message());
    return leave_site(&site, status);
}

cukiln_status ck_check_after_launch(const struct ck_call *call, struct CUstream_st *stream)
{
    struct ck_launch_site site;
    cukiln_status status = enter_site(call, stream, &site);
    if (!status)
        status = leave_site(&site, wait_unless_capturing(&site, stream));
    return status ? cukiln_fail(status, "it failed as it ran: %s", cukiln_error_message()) : status;
}
