/* Prototypes of the driver's entry points, for code that must build with no toolkit: the loader's own lists,
 * and those that only tests call. */
#ifndef ENTRIES_H
#define ENTRIES_H

#include "device/access.h"
#include "runtime/pointers.h"

#define TEST_ENTRIES(X)                                                   \
    X(cuGetErrorName, unsigned, const char **)                            \
    X(cuGetErrorString, unsigned, const char **)                          \
    X(cuCtxCreate_v2, struct CUctx_st **, unsigned, int)                  \
    X(cuCtxDestroy_v2, struct CUctx_st *)                                 \
    X(cuDevicePrimaryCtxReset_v2, int)                                    \
    X(cuFuncGetParamInfo, struct CUfunc_st *, size_t, size_t *, size_t *) \
    X(cuMemAllocManaged, unsigned long long *, size_t, unsigned)          \
    X(cuStreamBeginCapture_v2, struct CUstream_st *, unsigned)            \
    X(cuStreamEndCapture, struct CUstream_st *, struct CUgraph_st **)

struct CUdevResource_st;
struct CUdevResourceDesc_st;

/* A driver before CUDA 12.5 lacks these. */
#define TEST_GREEN_ENTRIES(X)                                                                         \
    X(cuDeviceGetDevResource, int, struct CUdevResource_st *, unsigned)                               \
    X(cuDevResourceGenerateDesc, struct CUdevResourceDesc_st **, struct CUdevResource_st *, unsigned) \
    X(cuGreenCtxCreate, struct CUgreenCtx_st **, struct CUdevResourceDesc_st *, int, unsigned)        \
    X(cuCtxFromGreenCtx, struct CUctx_st **, struct CUgreenCtx_st *)                                  \
    X(cuGreenCtxStreamCreate, struct CUstream_st **, struct CUgreenCtx_st *, unsigned, int)           \
    CK_GREEN_ENTRIES(X)

#define TEST_PROTOTYPE(name, ...) unsigned name(__VA_ARGS__);
/* NOLINTBEGIN(readability-redundant-declaration): the lists share a few */
CK_DRIVER_ENTRIES(TEST_PROTOTYPE)
CK_DEVICE_ENTRIES(TEST_PROTOTYPE)
CK_CHECK_ENTRIES(TEST_PROTOTYPE)
/* NOLINTEND(readability-redundant-declaration) */
CK_OCCUPANCY_ENTRIES(TEST_PROTOTYPE)
CK_OLDER_CHECK_ENTRIES(TEST_PROTOTYPE)
CK_OLDER_DEVICE_ENTRIES(TEST_PROTOTYPE)
TEST_ENTRIES(TEST_PROTOTYPE)
TEST_GREEN_ENTRIES(TEST_PROTOTYPE)

#endif
