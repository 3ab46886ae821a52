/* Whether a stream can take the runtime's work. */
#include "runtime/context.h"

/* A green context is a share of a primary context's multiprocessors, and has its memory and modules. Only
 * drivers of CUDA 12.5 and later can make a stream for one, and only they have this entry point. */
static bool shares_the_primary_context(struct CUstream_st *stream)
{
    struct {
        CK_GREEN_ENTRIES(CK_DECLARE_ENTRY)
    } driver;
    struct CUctx_st *ours = NULL;
    struct CUctx_st *theirs = NULL;
    struct CUgreenCtx_st *green = NULL;
    return cukiln_driver_symbol("cuStreamGetCtx_v2", &driver.cuStreamGetCtx_v2) == CUKILN_OK &&
           driver.cuStreamGetCtx_v2(NULL, &ours, &green) == 0 &&
           driver.cuStreamGetCtx_v2(stream, &theirs, &green) == 0 && ours == theirs;
}

static cukiln_status check_owner(cukiln_runtime *runtime, struct CUstream_st *stream)
{
    struct CUctx_st *context = NULL;
    cukiln_status status = CK_CALL(&runtime->driver, cuStreamGetCtx, stream, &context);
    if (status || context == runtime->context || shares_the_primary_context(stream))
        return status;
    struct ck_device other;
    status = ck_device_of_context(&runtime->driver, context, &other);
    if (status)
        return status;
    if (other.ordinal == runtime->device.ordinal)
        return cukiln_fail(CUKILN_ERROR_WRONG_DEVICE,
                           "the stream belongs to another context on the runtime's own %s: give that context "
                           "to cukiln_open as options.context",
                           other.label);
    return cukiln_fail(CUKILN_ERROR_WRONG_DEVICE,
                       "the stream belongs to another context, on %s, and the runtime is on %s", other.label,
                       runtime->device.label);
}

cukiln_status cukiln_stream_check(cukiln_runtime *runtime, struct CUstream_st *stream)
{
    bool pushed;
    cukiln_status status = ck_context_enter(runtime, &pushed);
    if (!status && stream)
        status = check_owner(runtime, stream);
    return ck_context_leave(runtime, pushed, status);
}
