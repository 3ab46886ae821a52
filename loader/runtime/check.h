/* What a launch does under CUKILN_CHECK=1 or options.check_launches. */
#ifndef CK_CHECK_H
#define CK_CHECK_H

#include "runtime/call.h"

/* Checks the dimensions and each pointer among the arguments' `values`, and waits for the stream's earlier
 * work. _UNREACHABLE. */
cukiln_status ck_check_before_launch(const struct ck_call *call, const cukiln_launch_config *config,
                                     void *const *values) CUKILN_COLD;

/* Waits for the kernel, and reports its fault. Neither function waits for a stream that is capturing. */
cukiln_status ck_check_after_launch(const struct ck_call *call, struct CUstream_st *stream) CUKILN_COLD;

#endif
