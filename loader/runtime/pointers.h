/* Asks the driver whether a kernel can use an address. */
#ifndef CK_POINTERS_H
#define CK_POINTERS_H

#include "runtime/state.h"

struct CUgraph_st;
struct CUgraphNode_st;
struct CUDA_MEM_ALLOC_NODE_PARAMS_v1_st;

/* What only the checks of a launch call, so that no other program looks these up. */
#define CK_CHECK_ENTRIES(X)                                                     \
    X(cuPointerGetAttribute, void *, unsigned, unsigned long long)              \
    X(cuStreamSynchronize, struct CUstream_st *)                                \
    X(cuCtxGetLimit, size_t *, unsigned)                                        \
    X(cuCtxSetLimit, unsigned, size_t)                                          \
    CK_CAPTURE_ENTRIES(X)                                                       \
    X(cuGraphGetNodes, struct CUgraph_st *, struct CUgraphNode_st **, size_t *) \
    X(cuGraphNodeGetType, struct CUgraphNode_st *, unsigned *)                  \
    X(cuGraphMemAllocNodeGetParams, struct CUgraphNode_st *, struct CUDA_MEM_ALLOC_NODE_PARAMS_v1_st *)

/* The latest cuda.h names a later version of this, which a driver of CUDA 12.0 lacks. */
#define CK_OLDER_CHECK_ENTRIES(X)                                                                    \
    X(cuStreamGetCaptureInfo_v2, struct CUstream_st *, unsigned *, uint64_t *, struct CUgraph_st **, \
      struct CUgraphNode_st *const **, size_t *)

struct ck_check_driver {
    CK_CHECK_ENTRIES(CK_DECLARE_ENTRY)
    CK_OLDER_CHECK_ENTRIES(CK_DECLARE_ENTRY)
};

/* CUDA_MEM_ALLOC_NODE_PARAMS. */
struct ck_allocation_node {
    uint64_t pool_and_access[13];
    size_t size;
    unsigned long long address;
};

/* Where a launch is made. The runtime's context must be current. */
struct ck_launch_site {
    const cukiln_runtime *runtime;
    const struct ck_check_driver *driver;
    struct CUgraph_st *capture; /* the graph that the stream is capturing into, or NULL */
    unsigned capture_mode;      /* the thread's own, which is put back after the checks */
};

/* Why an address passes although it is in no allocation that the driver knows. */
enum ck_doubt {
    CK_NO_DOUBT,
    CK_PAST_THE_END, /* an allocation ends there */
    CK_MAYBE_IN_HEAP /* a kernel's malloc may have given it */
};

/* _UNREACHABLE, with a message that says what the address is. The thread must be in the relaxed capture mode.
 */
cukiln_status ck_pointer_check(const struct ck_launch_site *site, uint64_t address, enum ck_doubt *doubt);

#endif
