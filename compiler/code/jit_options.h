/* Which of ptxas's flags the driver's JIT must be given, so that it makes the same code from the same PTX. */
#ifndef CK_JIT_OPTIONS_H
#define CK_JIT_OPTIONS_H

#include "support/arena.h"

/* Joins those that change the code, or gives NULL if there are none. `lost` receives the ones that change the
 * code and that JIT cannot be given. */
const char *ck_jit_options(struct ck_arena *arena, ck_strings ptxas_flags, ck_strings *lost);

/* The flags that NVRTC hands to its own ptxas, as far as the PTX does not record them. */
ck_strings ck_nvrtc_ptxas_flags(struct ck_arena *arena, ck_strings flags);

#endif
