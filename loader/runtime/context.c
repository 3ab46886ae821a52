#include "runtime/context.h"

_Thread_local bool ck_thread_was_bound;

cukiln_status ck_context_open(cukiln_runtime *runtime)
{
    const struct ck_driver *driver = &runtime->driver;
    struct CUctx_st *context = runtime->options.context;
    struct CUctx_st *current = NULL;
    cukiln_status status =
        context ? CUKILN_OK : CK_CALL(driver, cuDevicePrimaryCtxRetain, &context, runtime->device.handle);
    if (status)
        return status;
    runtime->context = context;
    status = CK_CALL(driver, cuCtxGetId, context, &runtime->context_id);
    if (!status)
        status = CK_CALL(driver, cuCtxGetCurrent, &current);
    if (!status && !current && !runtime->options.require_current)
        status = CK_CALL(driver, cuCtxSetCurrent, context);
    return status;
}

static void unload_modules(cukiln_runtime *runtime)
{
    const struct ck_driver *driver = &runtime->driver;
    unsigned long long id = 0;
    const bool alive = driver->cuCtxGetId(runtime->context, &id) == 0 && id == runtime->context_id;
    if (!alive || driver->cuCtxPushCurrent_v2(runtime->context) != 0)
        return;
    for (size_t i = 0; i < runtime->table.areas.count; i++)
        if (runtime->modules[i].loaded)
            driver->cuModuleUnload(runtime->modules[i].loaded);
    struct CUctx_st *popped;
    driver->cuCtxPopCurrent_v2(&popped);
}

static void release_primary_context(cukiln_runtime *runtime)
{
    const struct ck_driver *driver = &runtime->driver;
    struct CUctx_st *current = NULL;
    unsigned flags;
    int active = 1;
    driver->cuDevicePrimaryCtxRelease_v2(runtime->device.handle);
    driver->cuDevicePrimaryCtxGetState(runtime->device.handle, &flags, &active);
    if (!active && driver->cuCtxGetCurrent(&current) == 0 && current == runtime->context) {
        driver->cuCtxSetCurrent(NULL);
        ck_thread_was_bound = false;
    }
}

/* Results are ignored: in an exit handler every call fails, and there is no one left to tell. */
void ck_context_close(cukiln_runtime *runtime)
{
    if (!runtime->context || runtime->process != ck_os_process_id())
        return;
    /* Unless the thread is in the relaxed mode, an unload ends every capture in the process. */
    struct {
        CK_CAPTURE_ENTRIES(CK_DECLARE_ENTRY)
    } capture;
    unsigned mode = CK_CU_STREAM_CAPTURE_MODE_RELAXED;
    const bool relaxed = CK_FIND_ENTRY(capture, cuThreadExchangeStreamCaptureMode) == CUKILN_OK &&
                         capture.cuThreadExchangeStreamCaptureMode(&mode) == 0;
    unload_modules(runtime);
    if (!runtime->options.context)
        release_primary_context(runtime);
    if (relaxed)
        capture.cuThreadExchangeStreamCaptureMode(&mode);
}

cukiln_status ck_context_check(cukiln_runtime *runtime)
{
    if (ck_context_is_current(runtime))
        return CUKILN_OK;
    if (runtime->process != ck_os_process_id())
        return cukiln_fail(
            CUKILN_ERROR_FORKED,
            "this process was forked after the runtime of table \"%s\" was opened, and CUDA does "
            "not survive a fork: fork first, or exec in the child",
            runtime->table.name);
    unsigned long long id = 0;
    const unsigned result = runtime->driver.cuCtxGetId(runtime->context, &id);
    if (result == CK_CUDA_ERROR_CONTEXT_IS_DESTROYED || (result == 0 && id != runtime->context_id))
        return cukiln_fail(CUKILN_ERROR_RESET,
                           "%s was reset, which unloaded table \"%s\": close the runtime and open another",
                           runtime->device.label, runtime->table.name);
    return cukiln_driver_status(result, "cuCtxGetId");
}

/* With `pushed`, another context stays on the thread's stack, below ours. Without it, ours replaces that one.
 */
static cukiln_status make_current(cukiln_runtime *runtime, bool *pushed)
{
    if (!runtime)
        return ck_refuse_null("a call that needs a runtime");
    if (ck_context_is_current(runtime))
        return CUKILN_OK;
    struct CUctx_st *current = NULL;
    cukiln_status status = ck_context_check(runtime);
    if (!status)
        status = CK_CALL(&runtime->driver, cuCtxGetCurrent, &current);
    if (!status && current != runtime->context && runtime->options.require_current)
        return cukiln_fail(CUKILN_ERROR_NOT_CURRENT,
                           "the runtime's context on %s is not current on this thread, and require_current "
                           "forbids switching to it",
                           runtime->device.label);
    if (!status && current != runtime->context && current && pushed) {
        status = CK_CALL(&runtime->driver, cuCtxPushCurrent_v2, runtime->context);
        *pushed = status == CUKILN_OK;
    } else if (!status && current != runtime->context) {
        status = CK_CALL(&runtime->driver, cuCtxSetCurrent, runtime->context);
    }
    ck_thread_was_bound = status == CUKILN_OK;
    return status;
}

cukiln_status cukiln_bind(cukiln_runtime *runtime)
{
    return make_current(runtime, NULL);
}

cukiln_status ck_context_enter(cukiln_runtime *runtime, bool *pushed)
{
    *pushed = false;
    return make_current(runtime, pushed);
}
