/* Whether a stream can take the runtime's work. */
#include "runtime/context.h"

/* A green context is a share of a primary context's multiprocessors, and has its memory and modules. This
 * gives that primary context for its streams, and any other stream's own. Only drivers of CUDA 12.5 and later
 * can make a green context's stream, and only they have this entry point. */
static bool find_root_context(struct CUstream_st *stream, struct CUctx_st **context)
{
    struct {
        CK_GREEN_ENTRIES(CK_DECLARE_ENTRY)
    } driver;
    return CK_FIND_ENTRY(driver, cuStreamGetCtx_v2) == CUKILN_OK &&
           driver.cuStreamGetCtx_v2(stream, context, &(struct CUgreenCtx_st *){NULL}) == 0;
}

static cukiln_status check_owner(cukiln_runtime *runtime, struct CUstream_st *stream)
{
    struct CUctx_st *context = NULL;
    struct CUctx_st *ours = NULL;
    /* Before CUDA 13, this call refuses a green context's stream. */
    const unsigned result = runtime->driver.cuStreamGetCtx(stream, &context);
    if (result == 0 && context == runtime->context)
        return CUKILN_OK;
    if (!find_root_context(stream, &context) && result != 0)
        return cukiln_driver_status(result, "cuStreamGetCtx");
    if (context == runtime->context || (find_root_context(NULL, &ours) && context == ours))
        return CUKILN_OK;
    struct ck_device other;
    const cukiln_status status = ck_device_of_context(&runtime->driver, context, &other);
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
