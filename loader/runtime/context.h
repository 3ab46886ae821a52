/* The runtime's context: retained or borrowed, bound to threads, and watched for resets and forks. */
#ifndef CK_CONTEXT_H
#define CK_CONTEXT_H

#include "runtime/state.h"

cukiln_status ck_context_open(cukiln_runtime *runtime);
void ck_context_close(cukiln_runtime *runtime);

/* Fails unless the context is alive in this process. Every path calls this or cukiln_bind before it locks. */
cukiln_status ck_context_check(cukiln_runtime *runtime);

/* Whether this thread was ever bound. Asking the driver on a thread with no context is an error, which does
 * no harm, but which compute-sanitizer would report. */
extern _Thread_local bool ck_thread_was_bound;

/* One question to the driver answers "is it current?", "was it reset?" and "is this a forked child?". */
static inline bool ck_context_is_current(const cukiln_runtime *runtime)
{
    unsigned long long id;
    return ck_thread_was_bound && runtime->driver.cuCtxGetId(NULL, &id) == 0 && id == runtime->context_id;
}

#endif
