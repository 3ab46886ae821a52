#include "device/access.h"

static cukiln_status create(cukiln_runtime *runtime, unsigned flags, struct CUevent_st **event)
{
    if (!event)
        return ck_refuse_null("cukiln_event_create");
    *event = NULL;
    struct ck_access access;
    cukiln_status status = ck_access(runtime, NULL, &access);
    if (!status)
        status = CK_CALL(access.driver, cuEventCreate, event, flags);
    return ck_access_end(&access, status);
}

cukiln_status cukiln_event_create(cukiln_runtime *runtime, struct CUevent_st **event)
{
    return create(runtime, 0, event);
}

cukiln_status cukiln_event_create_untimed(cukiln_runtime *runtime, struct CUevent_st **event)
{
    return create(runtime, CK_CU_EVENT_DISABLE_TIMING, event);
}

static cukiln_status access_event(cukiln_runtime *runtime, struct CUstream_st *stream,
                                  const struct CUevent_st *event, struct ck_access *access)
{
    const cukiln_status status = ck_access(runtime, stream, access);
    return status || event ? status : ck_refuse_null("a call that needs an event");
}

cukiln_status cukiln_event_destroy(cukiln_runtime *runtime, struct CUevent_st *event)
{
    if (!event)
        return CUKILN_OK;
    struct ck_access access;
    cukiln_status status = ck_access(runtime, NULL, &access);
    if (!status)
        status = CK_CALL(access.driver, cuEventDestroy_v2, event);
    return ck_access_end(&access, status);
}

cukiln_status cukiln_event_record(cukiln_runtime *runtime, struct CUstream_st *stream,
                                  struct CUevent_st *event)
{
    struct ck_access access;
    const cukiln_status status = access_event(runtime, stream, event, &access);
    const unsigned result = status ? 0 : access.driver->cuEventRecord(event, stream);
    if (ck_access_end(&access, status))
        return status;
    if (result == CK_CUDA_ERROR_INVALID_HANDLE)
        return cukiln_fail(CUKILN_ERROR_WRONG_DEVICE,
                           "the event is not of the runtime's context on device %d (%s): create it with the "
                           "runtime that records it",
                           access.info.device, access.info.device_name);
    return cukiln_driver_status(result, "cuEventRecord");
}

cukiln_status cukiln_stream_wait(cukiln_runtime *runtime, struct CUstream_st *stream,
                                 struct CUevent_st *event)
{
    struct ck_access access;
    cukiln_status status = access_event(runtime, stream, event, &access);
    if (!status)
        status = CK_CALL(access.driver, cuStreamWaitEvent, stream, event, 0);
    return ck_access_end(&access, status);
}

cukiln_status cukiln_event_synchronize(cukiln_runtime *runtime, struct CUevent_st *event)
{
    struct ck_access access;
    cukiln_status status = access_event(runtime, NULL, event, &access);
    if (!status)
        status = CK_CALL_RELAXED(access.driver, cuEventSynchronize, event);
    return ck_access_end(&access, status);
}

cukiln_status cukiln_event_query(cukiln_runtime *runtime, struct CUevent_st *event, bool *done)
{
    if (!done)
        return ck_refuse_null("cukiln_event_query");
    *done = false;
    struct ck_access access;
    const cukiln_status status = access_event(runtime, NULL, event, &access);
    const unsigned result = status ? 0 : CK_RELAXED(access.driver, cuEventQuery, event);
    if (ck_access_end(&access, status))
        return status;
    *done = result == 0;
    return result == CK_CUDA_ERROR_NOT_READY ? CUKILN_OK : cukiln_driver_status(result, "cuEventQuery");
}

cukiln_status cukiln_event_elapsed(cukiln_runtime *runtime, struct CUevent_st *start, struct CUevent_st *end,
                                   float *milliseconds)
{
    if (!milliseconds)
        return ck_refuse_null("cukiln_event_elapsed");
    *milliseconds = 0;
    const struct ck_device_driver *driver = NULL;
    cukiln_status status = cukiln_event_synchronize(runtime, start);
    if (!status)
        status = cukiln_event_synchronize(runtime, end);
    if (!status)
        status = ck_device_driver(&driver);
    if (status)
        return status;
    const unsigned result = driver->cuEventElapsedTime(milliseconds, start, end);
    if (result == CK_CUDA_ERROR_INVALID_HANDLE)
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "there is no time between these events: both must be recorded, timed and of one "
                           "context");
    return cukiln_driver_status(result, "cuEventElapsedTime");
}
