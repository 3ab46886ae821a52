#include "cudart/gpus.h"

#include "base/list.h"
#include "os/os.h"
#include "runtime/driver.h"

#include <string.h>

/* The driver and NVML answer the same questions, by calls of much the same shape. Each gives 0 on success. */
struct driver {
    unsigned (*start)(unsigned flags);
    unsigned (*count)(int *count);
    unsigned (*get)(int *device, int ordinal);
    unsigned (*attribute)(int *value, unsigned attribute, int device);
    unsigned (*context)(void **context);
};

struct nvml {
    unsigned (*start)(void);
    unsigned (*count)(unsigned *count);
    unsigned (*get)(unsigned index, void **device);
    unsigned (*capability)(void *device, int *major, int *minor);
    unsigned (*stop)(void);
};

/* Fills in a struct of functions, which are named in its order. */
static bool find_calls(const char *library_name, const char *const *names, size_t count, void *calls)
{
    const char *reason;
    void *library = ck_os_library_open(library_name, &reason);
    for (size_t i = 0; i < count; i++) {
        void *call = library ? ck_os_library_symbol(library, names[i]) : NULL;
        if (!call)
            return false;
        memcpy((char *)calls + i * sizeof call, &call, sizeof call);
    }
    return true;
}

static bool add_gpu(struct ck_gpus *gpus, int major, int minor)
{
    const uint32_t sm = (uint32_t)(major * 10 + minor);
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->sms[i] == sm)
            return true;
    if (gpus->count == CK_MOST_SMS)
        return false;
    gpus->sms[gpus->count++] = sm;
    return true;
}

struct ck_gpus ck_gpus_from_driver(void)
{
    static const char *const names[] = {"cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetAttribute",
                                        "cuCtxGetCurrent"};
    struct driver driver;
    struct ck_gpus gpus = {0};
    int count = 0;
    bool known = find_calls(CK_OS_DRIVER_LIBRARY, names, CK_COUNT(names), &driver) && !driver.start(0) &&
                 !driver.count(&count);
    for (int i = 0, device, major, minor; known && i < count; i++)
        known = !driver.get(&device, i) &&
                !driver.attribute(&major, CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) &&
                !driver.attribute(&minor, CK_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device) &&
                add_gpu(&gpus, major, minor);
    void *context = NULL;
    gpus.has_context = known && !driver.context(&context) && context;
    return known ? gpus : (struct ck_gpus){0};
}

struct ck_gpus ck_gpus_from_nvml(void)
{
    static const char *const names[] = {"nvmlInit_v2", "nvmlDeviceGetCount_v2",
                                        "nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetCudaComputeCapability",
                                        "nvmlShutdown"};
    struct nvml nvml;
    struct ck_gpus gpus = {0};
    if (!find_calls("libnvidia-ml.so.1", names, CK_COUNT(names), &nvml) || nvml.start())
        return gpus;
    unsigned count = 0;
    bool known = !nvml.count(&count);
    for (unsigned i = 0; known && i < count; i++) {
        void *device;
        int major;
        int minor;
        known =
            !nvml.get(i, &device) && !nvml.capability(device, &major, &minor) && add_gpu(&gpus, major, minor);
    }
    nvml.stop();
    return known ? gpus : (struct ck_gpus){0};
}
