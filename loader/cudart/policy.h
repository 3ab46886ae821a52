/* What the environment asks of the product's areas, and the log that it may turn on. */
#ifndef CK_CUDART_POLICY_H
#define CK_CUDART_POLICY_H

#include "table/area.h"

enum ck_jit_wish {
    CK_JIT_AS_NEEDED,
    CK_JIT_FORCED,
    CK_JIT_UP_TO_THE_DRIVER /* one of the driver's own variables has a value that cukiln does not know */
};

/* _ENVIRONMENT if CUKILN_FORCE_PTX_JIT cannot be obeyed. One thread at a time may call it. */
cukiln_status ck_read_jit_wish(const struct ck_area *area, enum ck_jit_wish *wish);

/* Each writes one line. The first does so under CUKILN_LOG or CUKILN_LOG_FILE, and the second always. */
void ck_cudart_log(const char *format, ...) CUKILN_PRINTF(1, 2);
void ck_cudart_warn(const char *format, ...) CUKILN_PRINTF(1, 2);

#endif
