/* The driver calls of the optional helpers, and the checks that come before them. */
#ifndef CK_ACCESS_H
#define CK_ACCESS_H

#include <cukiln/device.h>

#include "base/list.h"
#include "runtime/driver.h"

struct CUmemPoolHandle_st;

#define CK_DEVICE_CONSTANTS(X)                         \
    X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)              \
    X(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 115) \
    X(CU_STREAM_NON_BLOCKING, 1)                       \
    X(CU_EVENT_DISABLE_TIMING, 2)                      \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                     \
    X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4)            \
    X(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 5)         \
    X(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, 6)            \
    X(CU_MEMPOOL_ATTR_USED_MEM_CURRENT, 7)             \
    X(CU_MEMPOOL_ATTR_USED_MEM_HIGH, 8)

enum {
    CK_DEVICE_CONSTANTS(CK_DECLARE_CONSTANT)
};

#define CK_DEVICE_ENTRIES(X)                                                                          \
    X(cuDeviceGetAttribute, int *, unsigned, int)                                                     \
    X(cuDeviceTotalMem_v2, size_t *, int)                                                             \
    X(cuDeviceGetDefaultMemPool, struct CUmemPoolHandle_st **, int)                                   \
    X(cuMemPoolGetAttribute, struct CUmemPoolHandle_st *, unsigned, void *)                           \
    X(cuMemPoolSetAttribute, struct CUmemPoolHandle_st *, unsigned, void *)                           \
    X(cuCtxGetCurrent, struct CUctx_st **)                                                            \
    X(cuCtxSetCurrent, struct CUctx_st *)                                                             \
    X(cuCtxPushCurrent_v2, struct CUctx_st *)                                                         \
    X(cuCtxPopCurrent_v2, struct CUctx_st **)                                                         \
    X(cuCtxGetDevice, int *)                                                                          \
    X(cuCtxSynchronize, void)                                                                         \
    X(cuStreamCreate, struct CUstream_st **, unsigned)                                                \
    X(cuStreamDestroy_v2, struct CUstream_st *)                                                       \
    X(cuStreamSynchronize, struct CUstream_st *)                                                      \
    X(cuStreamIsCapturing, struct CUstream_st *, unsigned *)                                          \
    CK_CAPTURE_ENTRIES(X)                                                                             \
    X(cuStreamWaitEvent, struct CUstream_st *, struct CUevent_st *, unsigned)                         \
    X(cuEventCreate, struct CUevent_st **, unsigned)                                                  \
    X(cuEventDestroy_v2, struct CUevent_st *)                                                         \
    X(cuEventRecord, struct CUevent_st *, struct CUstream_st *)                                       \
    X(cuEventSynchronize, struct CUevent_st *)                                                        \
    X(cuEventQuery, struct CUevent_st *)                                                              \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                            \
    X(cuMemAlloc_v2, unsigned long long *, size_t)                                                    \
    X(cuMemFree_v2, unsigned long long)                                                               \
    X(cuMemAllocFromPoolAsync, unsigned long long *, size_t, struct CUmemPoolHandle_st *,             \
      struct CUstream_st *)                                                                           \
    X(cuMemFreeAsync, unsigned long long, struct CUstream_st *)                                       \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                      \
    X(cuMemFreeHost, void *)                                                                          \
    X(cuMemsetD8Async, unsigned long long, unsigned char, size_t, struct CUstream_st *)               \
    X(cuMemsetD16Async, unsigned long long, unsigned short, size_t, struct CUstream_st *)             \
    X(cuMemsetD32Async, unsigned long long, unsigned, size_t, struct CUstream_st *)                   \
    X(cuMemsetD2D32Async, unsigned long long, size_t, unsigned, size_t, size_t, struct CUstream_st *) \
    X(cuMemcpyDtoDAsync_v2, unsigned long long, unsigned long long, size_t, struct CUstream_st *)     \
    X(cuMemcpyHtoDAsync_v2, unsigned long long, const void *, size_t, struct CUstream_st *)           \
    X(cuMemcpyDtoHAsync_v2, void *, unsigned long long, size_t, struct CUstream_st *)

/* The latest cuda.h names a later version of this, which a driver of CUDA 12.0 lacks. */
#define CK_OLDER_DEVICE_ENTRIES(X) X(cuEventElapsedTime, float *, struct CUevent_st *, struct CUevent_st *)

struct ck_device_driver {
    CK_DEVICE_ENTRIES(CK_DECLARE_ENTRY)
    CK_OLDER_DEVICE_ENTRIES(CK_DECLARE_ENTRY)
};

struct ck_access {
    const struct ck_device_driver *driver; /* valid while this thread lives */
    cukiln_runtime_info info;
    bool pushed; /* the runtime's context, over another that the thread had */
};

struct ck_range {
    const cukiln_buffer *buffer;
    size_t offset;
    size_t size;
};

cukiln_status ck_device_driver(const struct ck_device_driver **driver);

/* Makes the runtime's context current, and checks that the stream is of it. ck_access_end must follow, even
 * after a failure. */
cukiln_status ck_access(cukiln_runtime *runtime, struct CUstream_st *stream, struct ck_access *access);

/* Puts back the context that the thread had, and returns `status`. */
cukiln_status ck_access_end(const struct ck_access *access, cukiln_status status);

/* Checks that the buffer is of the runtime's context, and holds the range. */
cukiln_status ck_access_check(const struct ck_access *access, struct ck_range range);

/* ck_access, and then ck_access_check. */
cukiln_status ck_access_range(cukiln_runtime *runtime, struct CUstream_st *stream, struct ck_range range,
                              struct ck_access *access);

/* _INVALID_ARGUMENT if the stream is capturing. The driver would refuse `what` too, but end the capture. */
cukiln_status ck_refuse_capture(const struct ck_access *access, struct CUstream_st *stream, const char *what);

/* While any stream of the process is capturing, the driver refuses to wait, allocate or ask a pool, and ends
 * that capture, unless the thread is in the relaxed mode. These enter that mode and leave it; they do not
 * nest. */
void ck_relax(const struct ck_device_driver *driver);
unsigned ck_unrelax(const struct ck_device_driver *driver, unsigned result);

/* Calls an entry point in the relaxed mode, and gives its CUresult, or that as a status. */
#define CK_RELAXED(driver, name, ...) (ck_relax(driver), ck_unrelax(driver, (driver)->name(__VA_ARGS__)))
#define CK_CALL_RELAXED(driver, name, ...) cukiln_driver_status(CK_RELAXED(driver, name, __VA_ARGS__), #name)

#endif
