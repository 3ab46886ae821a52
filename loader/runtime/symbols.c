/* The public calls that find the driver's entry points and explain its results. They stand apart from
 * driver.c, which the device DLL links for itself while it imports these. */
#include "os/os.h"
#include "runtime/driver.h"

#include <string.h>

/* Leaves the thread's message alone, since a missing symbol is not always a failure. */
static void *find_symbol(const char *name, const char **reason)
{
    void *library = ck_os_library_open(CK_OS_DRIVER_LIBRARY, reason);
    return library ? ck_os_library_symbol(library, name) : NULL;
}

cukiln_status cukiln_driver_symbol(const char *name, void *function)
{
    if (!name || !function)
        return ck_refuse_null("cukiln_driver_symbol");
    const char *reason = NULL;
    void *symbol = find_symbol(name, &reason);
    memcpy(function, &symbol, sizeof symbol);
    if (reason)
        return cukiln_fail(
            CUKILN_ERROR_NO_DRIVER,
            "no NVIDIA driver: %s; install the driver, or give the container access to the GPU", reason);
    return symbol ? CUKILN_OK : cukiln_fail(CUKILN_ERROR_NOT_FOUND, "the driver has no entry point %s", name);
}

static const char *describe(const char *entry, unsigned result, const char *otherwise)
{
    const char *reason = NULL;
    void *symbol = find_symbol(entry, &reason);
    unsigned (*lookup)(unsigned, const char **);
    memcpy(&lookup, &symbol, sizeof symbol);
    const char *text = NULL;
    return lookup && lookup(result, &text) == 0 && text ? text : otherwise;
}

cukiln_status cukiln_driver_status(unsigned result, const char *call)
{
    cukiln_status status = CUKILN_ERROR_DRIVER;
    switch (result) {
    case 0:
        return CUKILN_OK;
    case CK_CUDA_ERROR_DEINITIALIZED:
        return cukiln_fail(CUKILN_ERROR_SHUTDOWN, "%s: the process is exiting, and the driver has shut down",
                           call);
    case CK_CUDA_ERROR_OUT_OF_MEMORY:
        status = CUKILN_ERROR_DEVICE_MEMORY;
        break;
    case CK_CUDA_ERROR_CONTEXT_IS_DESTROYED:
        status = CUKILN_ERROR_RESET;
        break;
    case CK_CUDA_ERROR_NO_DEVICE:
    case CK_CUDA_ERROR_INVALID_DEVICE:
        status = CUKILN_ERROR_NO_DEVICE;
        break;
    default:
        break;
    }
    return cukiln_fail(status, "%s failed with %s (%u): %s", call,
                       describe("cuGetErrorName", result, "an error"), result,
                       describe("cuGetErrorString", result, "the driver has no text for it"));
}
