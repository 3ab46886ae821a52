/* Prototypes of the driver's entry points, for code that must build with no toolkit: the loader's own lists,
 * and those that only tests call. */
#ifndef ENTRIES_H
#define ENTRIES_H

#include "device/access.h"

#define TEST_ENTRIES(X)                                                   \
    X(cuGetErrorName, unsigned, const char **)                            \
    X(cuGetErrorString, unsigned, const char **)                          \
    X(cuCtxCreate_v2, struct CUctx_st **, unsigned, int)                  \
    X(cuCtxDestroy_v2, struct CUctx_st *)                                 \
    X(cuDevicePrimaryCtxReset_v2, int)                                    \
    X(cuFuncGetParamInfo, struct CUfunc_st *, size_t, size_t *, size_t *) \
    X(cuStreamBeginCapture_v2, struct CUstream_st *, unsigned)            \
    X(cuStreamEndCapture, struct CUstream_st *, struct CUgraph_st **)

struct CUgraph_st;

#define TEST_PROTOTYPE(name, ...) unsigned name(__VA_ARGS__);
/* NOLINTBEGIN(readability-redundant-declaration): the two lists share a few */
CK_DRIVER_ENTRIES(TEST_PROTOTYPE)
CK_DEVICE_ENTRIES(TEST_PROTOTYPE)
/* NOLINTEND(readability-redundant-declaration) */
TEST_ENTRIES(TEST_PROTOTYPE)

#endif
