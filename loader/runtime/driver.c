#include "runtime/driver.h"

#include "os/os.h"
#include "table/target.h"

#include <stdio.h>
#include <string.h>

enum {
    OLDEST_DRIVER = 12000
};

static cukiln_status initialise(const struct ck_driver *driver)
{
    const unsigned result = driver->cuInit(0);
    if (result == CK_CUDA_ERROR_NO_DEVICE)
        return cukiln_fail(CUKILN_ERROR_NO_DEVICE,
                           "the driver %s sees no GPU: check nvidia-smi and CUDA_VISIBLE_DEVICES",
                           driver->path);
    if (result == CK_CUDA_ERROR_NOT_INITIALIZED)
        return cukiln_fail(CUKILN_ERROR_FORKED,
                           "the driver %s cannot start here, as happens in a child forked after its parent "
                           "started CUDA: fork first, or exec in the child",
                           driver->path);
    const cukiln_status status = cukiln_driver_status(result, "cuInit");
    return status ? cukiln_fail(status, "%s (the driver is %s)", cukiln_error_message(), driver->path)
                  : status;
}

cukiln_status ck_driver_open(struct ck_driver *driver)
{
#define ENTRY(name, ...) {#name, offsetof(struct ck_driver, name)},
    static const struct ck_entry entries[] = {CK_DRIVER_ENTRIES(ENTRY)};
    *driver = (struct ck_driver){0};
    const cukiln_status found = ck_find_entries(entries, CK_COUNT(entries), driver);
    if (!driver->cuDriverGetVersion)
        return cukiln_fail(CUKILN_ERROR_NO_DRIVER, "%s", cukiln_error_message());
    const void *address;
    memcpy(&address, &driver->cuDriverGetVersion, sizeof address);
    driver->path = ck_os_library_path(address);

    int version = 0;
    const unsigned result = driver->cuDriverGetVersion(&version);
    driver->version = (uint32_t)version;
    if (result == CK_CUDA_ERROR_STUB_LIBRARY)
        return cukiln_fail(CUKILN_ERROR_STUB_DRIVER,
                           "%s is the toolkit's link stub, not a driver: take its folder out of "
                           "LD_LIBRARY_PATH and the program's rpath",
                           driver->path);
    if (result != 0)
        return cukiln_driver_status(result, "cuDriverGetVersion");
    if (version < OLDEST_DRIVER || found != CUKILN_OK)
        return cukiln_fail(CUKILN_ERROR_DRIVER_TOO_OLD,
                           "the driver %s (CUDA %s) lacks what cukiln needs: install one of CUDA %s or later",
                           driver->path, ck_version_label(driver->version).text,
                           ck_version_label(OLDEST_DRIVER).text);
    return initialise(driver);
}

cukiln_status cukiln_driver_start(uint32_t *version)
{
    struct ck_driver driver;
    const cukiln_status status = ck_driver_open(&driver);
    if (version)
        *version = driver.version;
    return status;
}

cukiln_status ck_device_by_ordinal(const struct ck_driver *driver, int32_t ordinal, struct ck_device *device)
{
    int count = 0;
    int major = 0;
    int minor = 0;
    *device = (struct ck_device){.ordinal = ordinal};
    cukiln_status status = CK_CALL(driver, cuDeviceGetCount, &count);
    if (!status && (ordinal < 0 || ordinal >= count))
        return cukiln_fail(CUKILN_ERROR_NO_DEVICE, "there is no device %d: the driver %s sees %d", ordinal,
                           driver->path, count);
    if (!status)
        status = CK_CALL(driver, cuDeviceGet, &device->handle, ordinal);
    if (!status)
        status = CK_CALL(driver, cuDeviceGetName, device->name, (int)sizeof device->name - 1, device->handle);
    if (!status)
        status = CK_CALL(driver, cuDeviceGetAttribute, &major,
                         CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device->handle);
    if (!status)
        status = CK_CALL(driver, cuDeviceGetAttribute, &minor,
                         CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device->handle);
    device->sm = (uint32_t)(major * 10 + minor);
    snprintf(device->label, sizeof device->label, "device %d (%s, sm_%u)", ordinal, device->name, device->sm);
    return status;
}

/* A CUdevice is not promised to be an ordinal. */
static cukiln_status device_by_handle(const struct ck_driver *driver, int handle, struct ck_device *device)
{
    cukiln_status status = CUKILN_OK;
    for (int32_t ordinal = 0; !status; ordinal++) {
        status = ck_device_by_ordinal(driver, ordinal, device);
        if (device->handle == handle)
            break;
    }
    return status;
}

cukiln_status ck_device_choose(const struct ck_driver *driver, int32_t ordinal, struct ck_device *device)
{
    if (ordinal != CUKILN_DEVICE_CURRENT)
        return ck_device_by_ordinal(driver, ordinal, device);
    struct CUctx_st *current = NULL;
    const cukiln_status status = CK_CALL(driver, cuCtxGetCurrent, &current);
    if (status)
        return status;
    int handle = 0;
    const unsigned result = current ? driver->cuCtxGetDevice(&handle) : 0;
    if (!current || result == CK_CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return ck_device_by_ordinal(driver, 0, device);
    return result ? cukiln_driver_status(result, "cuCtxGetDevice") : device_by_handle(driver, handle, device);
}

cukiln_status ck_device_of_context(const struct ck_driver *driver, struct CUctx_st *context,
                                   struct ck_device *device)
{
    int handle = 0;
    cukiln_status status = CK_CALL(driver, cuCtxPushCurrent_v2, context);
    if (status)
        return status;
    status = CK_CALL(driver, cuCtxGetDevice, &handle);
    const cukiln_status popped = CK_CALL(driver, cuCtxPopCurrent_v2, &context);
    status = status ? status : popped;
    return status ? status : device_by_handle(driver, handle, device);
}
