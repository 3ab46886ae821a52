#include "driver.h"

enum {
    POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9
};

static struct entries {
    unsigned (*cuCtxGetCurrent)(struct CUctx_st **);
    unsigned (*cuCtxSetCurrent)(struct CUctx_st *);
    unsigned (*cuCtxGetDevice)(int *);
    unsigned (*cuPointerGetAttribute)(void *, unsigned, unsigned long long);
} driver;

static cukiln_status find_entries(struct entries *found)
{
    cukiln_status status = cukiln_driver_start(NULL);
    if (!status)
        status = CUKILN_DRIVER_SYMBOL(cuCtxGetCurrent, &found->cuCtxGetCurrent);
    if (!status)
        status = CUKILN_DRIVER_SYMBOL(cuCtxSetCurrent, &found->cuCtxSetCurrent);
    if (!status)
        status = CUKILN_DRIVER_SYMBOL(cuCtxGetDevice, &found->cuCtxGetDevice);
    return status ? status : CUKILN_DRIVER_SYMBOL(cuPointerGetAttribute, &found->cuPointerGetAttribute);
}

bool driver_start(void)
{
    if (driver.cuCtxGetCurrent)
        return true;
    struct entries found;
    PyThreadState *thread = PyEval_SaveThread();
    const cukiln_status status = find_entries(&found);
    PyEval_RestoreThread(thread);
    if (status)
        raise_status(status);
    else if (!driver.cuCtxGetCurrent)
        driver = found;
    return !status;
}

struct CUctx_st *driver_current_context(void)
{
    struct CUctx_st *context = NULL;
    return driver.cuCtxGetCurrent(&context) == 0 ? context : NULL;
}

int driver_current_device(void)
{
    int device = 0;
    return driver_current_context() && driver.cuCtxGetDevice(&device) == 0 ? device : 0;
}

void driver_set_context(struct CUctx_st *context)
{
    driver.cuCtxSetCurrent(context);
}

int driver_device_of(uint64_t address)
{
    int device = -1;
    return driver.cuPointerGetAttribute(&device, POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) == 0 ? device
                                                                                                 : -1;
}
