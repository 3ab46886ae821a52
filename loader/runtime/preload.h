/* Loads areas ahead of their first use. */
#ifndef CK_PRELOAD_H
#define CK_PRELOAD_H

#include "runtime/state.h"

/* Loads the areas that `wanted` names, with their functions. If the runtime's context is not open yet, it is
 * opened while other threads unpack. The thread's current context is otherwise left as it is. */
cukiln_status ck_preload(cukiln_runtime *runtime, const cukiln_options *wanted);

#endif
