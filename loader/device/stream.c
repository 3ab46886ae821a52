#include "device/access.h"

static cukiln_status create(cukiln_runtime *runtime, unsigned flags, struct CUstream_st **stream)
{
    if (!stream)
        return ck_refuse_null("cukiln_stream_create");
    *stream = NULL;
    struct ck_access access;
    cukiln_status status = ck_access(runtime, NULL, &access);
    if (!status)
        status = CK_CALL(access.driver, cuStreamCreate, stream, flags);
    return ck_access_end(&access, status);
}

cukiln_status cukiln_stream_create(cukiln_runtime *runtime, struct CUstream_st **stream)
{
    return create(runtime, 0, stream);
}

cukiln_status cukiln_stream_create_nonblocking(cukiln_runtime *runtime, struct CUstream_st **stream)
{
    return create(runtime, CK_CU_STREAM_NON_BLOCKING, stream);
}

cukiln_status cukiln_stream_destroy(cukiln_runtime *runtime, struct CUstream_st *stream)
{
    if (!stream || stream == cukiln_thread_stream())
        return CUKILN_OK;
    struct ck_access access;
    cukiln_status status = ck_access(runtime, stream, &access);
    if (!status)
        status = CK_CALL(access.driver, cuStreamDestroy_v2, stream);
    return ck_access_end(&access, status);
}

struct CUstream_st *cukiln_thread_stream(void)
{
    return (struct CUstream_st *)2; /* CU_STREAM_PER_THREAD */
}

cukiln_status cukiln_stream_synchronize(cukiln_runtime *runtime, struct CUstream_st *stream)
{
    struct ck_access access;
    cukiln_status status = ck_access(runtime, stream, &access);
    if (!status)
        status = ck_refuse_capture(&access, stream, "a wait of the host");
    if (!status)
        status = CK_CALL_RELAXED(access.driver, cuStreamSynchronize, stream);
    return ck_access_end(&access, status);
}

cukiln_status cukiln_synchronize(cukiln_runtime *runtime)
{
    struct ck_access access;
    cukiln_status status = ck_access(runtime, NULL, &access);
    if (!status)
        status = cukiln_driver_status(access.driver->cuCtxSynchronize(), "cuCtxSynchronize");
    return ck_access_end(&access, status);
}
