/* Which calls of NVIDIA's runtime cukiln knows. A later toolkit may add one that takes a kernel's address,
 * and would find that kernel's module not yet registered. */
#ifndef LINK_RUNTIME_CALLS_H
#define LINK_RUNTIME_CALLS_H

#include "link/inputs.h"

/* Those that the run-time library wraps. */
ck_strings wrapped_calls(void);

/* Those of them without which the plain link would fail, as far as objects outside archives show. */
ck_strings find_required_calls(struct ck_arena *arena, const struct link_inputs *inputs);

/* A sentence that names a call which the inputs may make and cukiln does not know, or NULL. */
const char *find_unknown_call(struct ck_arena *arena, const struct link_inputs *inputs);

#endif
