/* The line that CUKILN_LOG=launches gives for each launch. */
#ifndef CK_LAUNCH_LOG_H
#define CK_LAUNCH_LOG_H

#include "runtime/call.h"

/* `values` has the address of each argument. */
void ck_log_launch(const struct ck_call *call, const cukiln_launch_config *config,
                   void *const *values) CUKILN_COLD;

#endif
