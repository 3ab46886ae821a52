/* Compiles with NVRTC, and learns the kernels' parameters from it. */
#ifndef NVRTC_DECLARATIONS_H
#define NVRTC_DECLARATIONS_H

#include "nvrtc/nvrtc.h"

/* As ck_nvrtc_compile, with the same PTX. `declarations` is a text for ck_declarations_apply. */
bool nvrtc_compile_and_declare(struct ck_arena *arena, const struct ck_nvrtc *nvrtc,
                               const struct ck_nvrtc_job *job, struct ck_nvrtc_output *output,
                               const char **declarations);

#endif
