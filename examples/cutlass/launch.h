/* Launches the GEMM. All of CUTLASS's host code is behind this header. */
#ifndef LAUNCH_H
#define LAUNCH_H

#include <cukiln/device.h>

#ifdef __cplusplus
extern "C" {
#endif

/* D = A B, in device memory. */
struct gemm_problem {
    int32_t m, n, k;
    cukiln_buffer a; /* m by k, half precision, row by row */
    cukiln_buffer b; /* k by n, half precision, column by column */
    cukiln_buffer d; /* m by n, single precision, row by row */
};

/* Queues the product on the stream. _INVALID_ARGUMENT unless k is a multiple of 8 and n of 4; otherwise it
 * fails as cukiln_launch does. */
cukiln_status gemm_launch(cukiln_runtime *runtime, struct CUstream_st *stream,
                          const struct gemm_problem *problem);

#ifdef __cplusplus
}
#endif

#endif
