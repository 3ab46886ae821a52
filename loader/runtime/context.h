/* The runtime's context: retained or borrowed, bound to threads, and watched for resets and forks. */
#ifndef CK_CONTEXT_H
#define CK_CONTEXT_H

#include "runtime/state.h"

cukiln_status ck_context_open(cukiln_runtime *runtime);
void ck_context_close(cukiln_runtime *runtime);

/* Fails unless the context is alive in this process. Every path calls this or cukiln_bind before it locks. */
cukiln_status ck_context_check(cukiln_runtime *runtime);

/* Makes the context current until ck_context_leave, which gets `*pushed`. Fails as cukiln_bind does, and may
 * be left even then. */
cukiln_status ck_context_enter(cukiln_runtime *runtime, bool *pushed);

/* Puts back the context that ck_context_enter displaced, if any, and returns `status`. */
static inline cukiln_status ck_context_leave(const cukiln_runtime *runtime, bool pushed, cukiln_status status)
{
    if (pushed)
        runtime->driver.cuCtxPopCurrent_v2(&(struct CUctx_st *){NULL});
    return status;
}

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
