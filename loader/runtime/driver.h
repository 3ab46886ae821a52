/* The driver boundary: the few declarations of cuda.h that the core needs. A test holds them to the
 * toolkit's. The driver's enums appear as unsigned, which is the type they are compatible with. */
#ifndef CK_DRIVER_H
#define CK_DRIVER_H

#include "base/arguments.h"

struct CUgreenCtx_st;
struct CUlaunchConfig_st;

/* X(name in cuda.h, value) */
#define CK_DRIVER_CONSTANTS(X)                                   \
    X(CUDA_ERROR_INVALID_VALUE, 1)                               \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                               \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                             \
    X(CUDA_ERROR_DEINITIALIZED, 4)                               \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                               \
    X(CUDA_ERROR_NO_DEVICE, 100)                                 \
    X(CUDA_ERROR_INVALID_DEVICE, 101)                            \
    X(CUDA_ERROR_JIT_COMPILATION_DISABLED, 223)                  \
    X(CUDA_ERROR_INVALID_HANDLE, 400)                            \
    X(CUDA_ERROR_NOT_FOUND, 500)                                 \
    X(CUDA_ERROR_NOT_READY, 600)                                 \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                      \
    X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)              \
    X(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 2)                    \
    X(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 5)                     \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
    X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88)            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
    X(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 2)                     \
    X(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3)                     \
    X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                             \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
    X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11)              \
    X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 12)             \
    X(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 13)              \
    X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)   \
    X(CU_GRAPH_NODE_TYPE_MEM_ALLOC, 10)                          \
    X(CU_JIT_ERROR_LOG_BUFFER, 5)                                \
    X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
    X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                        \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                  \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)  \
    X(CU_LAUNCH_ATTRIBUTE_PRIORITY, 8)                           \
    X(CU_LIMIT_MALLOC_HEAP_SIZE, 2)                              \
    X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                    \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                    \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                         \
    X(CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)

/* These are newer than the cuda.h of CUDA 13.0. */
enum {
    CK_CU_FUNC_ATTRIBUTE_SHARED_MEMORY_MODE = 17,
    CK_CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE = 18
};

#define CK_DECLARE_CONSTANT(name, value) CK_##name = (value),
enum {
    CK_DRIVER_CONSTANTS(CK_DECLARE_CONSTANT)
};

/* X(exported name, parameters...). Every driver of CUDA 12.0 or later has them all. */
#define CK_DRIVER_ENTRIES(X)                                                                            \
    X(cuDriverGetVersion, int *)                                                                        \
    X(cuInit, unsigned)                                                                                 \
    X(cuDeviceGetCount, int *)                                                                          \
    X(cuDeviceGet, int *, int)                                                                          \
    X(cuDeviceGetName, char *, int, int)                                                                \
    X(cuDeviceGetAttribute, int *, unsigned, int)                                                       \
    X(cuDevicePrimaryCtxRetain, struct CUctx_st **, int)                                                \
    X(cuDevicePrimaryCtxRelease_v2, int)                                                                \
    X(cuDevicePrimaryCtxGetState, int, unsigned *, int *)                                               \
    X(cuCtxGetId, struct CUctx_st *, unsigned long long *)                                              \
    X(cuCtxGetCurrent, struct CUctx_st **)                                                              \
    X(cuCtxSetCurrent, struct CUctx_st *)                                                               \
    X(cuCtxPushCurrent_v2, struct CUctx_st *)                                                           \
    X(cuCtxPopCurrent_v2, struct CUctx_st **)                                                           \
    X(cuCtxGetDevice, int *)                                                                            \
    X(cuStreamGetCtx, struct CUstream_st *, struct CUctx_st **)                                         \
    X(cuModuleLoadDataEx, struct CUmod_st **, const void *, unsigned, unsigned *, void **)              \
    X(cuModuleUnload, struct CUmod_st *)                                                                \
    X(cuModuleGetFunction, struct CUfunc_st **, struct CUmod_st *, const char *)                        \
    X(cuModuleGetGlobal_v2, unsigned long long *, size_t *, struct CUmod_st *, const char *)            \
    X(cuFuncGetAttribute, int *, unsigned, struct CUfunc_st *)                                          \
    X(cuFuncSetAttribute, struct CUfunc_st *, unsigned, int)                                            \
    X(cuOccupancyMaxPotentialBlockSize, int *, int *, struct CUfunc_st *, size_t (*)(int), size_t, int) \
    X(cuLaunchKernel, struct CUfunc_st *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,   \
      unsigned, struct CUstream_st *, void **, void **)                                                 \
    X(cuLaunchKernelEx, const struct CUlaunchConfig_st *, struct CUfunc_st *, void **, void **)

/* These are looked up where they are called, since few programs need them. */
#define CK_GREEN_ENTRIES(X) \
    X(cuStreamGetCtx_v2, struct CUstream_st *, struct CUctx_st **, struct CUgreenCtx_st **)
#define CK_CAPTURE_ENTRIES(X) X(cuThreadExchangeStreamCaptureMode, unsigned *)
#define CK_OCCUPANCY_ENTRIES(X) \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *, struct CUfunc_st *, int, size_t)

#define CK_DECLARE_ENTRY(name, ...) unsigned (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */

/* CUlaunchAttribute and CUlaunchConfig. */
struct ck_launch_attribute {
    unsigned id;
    union {
        unsigned words[16];
        uint64_t alignment;
    } value;
};

struct ck_launch_config {
    cukiln_dim3 grid;
    cukiln_dim3 block;
    unsigned shared_bytes;
    struct CUstream_st *stream;
    struct ck_launch_attribute *attributes;
    unsigned attribute_count;
};

/* Each runtime has its own copy, so the loader has no global state to lock, or to inherit in a fork. */
struct ck_driver {
    CK_DRIVER_ENTRIES(CK_DECLARE_ENTRY)
    const char *path;
    uint32_t version;
};

struct ck_device {
    int handle;
    int32_t ordinal;
    uint32_t sm;
    char name[256];
    char label[300]; /* "device 0 (Tesla T4, sm_75)" */
};

/* Fails as cukiln_driver_start does. */
cukiln_status ck_driver_open(struct ck_driver *driver);

/* _NO_DEVICE. */
cukiln_status ck_device_by_ordinal(const struct ck_driver *driver, int32_t ordinal, struct ck_device *device);

/* The same, but it also takes CUKILN_DEVICE_CURRENT. */
cukiln_status ck_device_choose(const struct ck_driver *driver, int32_t ordinal, struct ck_device *device);

/* Leaves this thread's context as it is. */
cukiln_status ck_device_of_context(const struct ck_driver *driver, struct CUctx_st *context,
                                   struct ck_device *device);

struct ck_entry {
    const char *name;
    size_t offset; /* in a struct of entry points */
};

static inline cukiln_status ck_find_entries(const struct ck_entry *entries, size_t count, void *table)
{
    cukiln_status status = CUKILN_OK;
    for (size_t i = 0; status == CUKILN_OK && i < count; i++)
        status = cukiln_driver_symbol(entries[i].name, (char *)table + entries[i].offset);
    return status;
}

/* Looks up one member of a struct of entry points. */
#define CK_FIND_ENTRY(entries, name) cukiln_driver_symbol(#name, &(entries).name)

/* Calls an entry point, and gives its result as a status. */
#define CK_CALL(driver, name, ...) cukiln_driver_status((driver)->name(__VA_ARGS__), #name)

#endif
