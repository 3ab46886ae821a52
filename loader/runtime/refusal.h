/* Says why the driver refused a launch, which its own error seldom does. */
#ifndef CK_REFUSAL_H
#define CK_REFUSAL_H

#include "runtime/call.h"

/* `result` is the driver's, and is not 0. */
cukiln_status ck_explain_refusal(const struct ck_call *call, const cukiln_launch_config *config,
                                 unsigned result) CUKILN_COLD;

#endif
