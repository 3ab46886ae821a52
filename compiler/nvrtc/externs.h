/* Asks NVRTC whether a source uses variables that it only declares. See code/extern_variables.h. */
#ifndef CK_EXTERNS_H
#define CK_EXTERNS_H

#include "nvrtc/nvrtc.h"

/* `ptx` is what the job gave. NVRTC's own warning is no guide, since -w and system headers silence it. */
bool ck_nvrtc_check_externs(struct ck_arena *arena, const struct ck_nvrtc *nvrtc,
                            const struct ck_nvrtc_job *job, struct ck_bytes ptx);

#endif
