/* Once NVRTC has been given -restrict, it applies that flag to every later compile in the process, which
 * breaks kernels whose pointers alias. The command starts a process for each compile, but the run-time
 * compiler shares NVRTC with its own earlier calls and with other libraries. */
#ifndef CK_STICKY_RESTRICT_H
#define CK_STICKY_RESTRICT_H

#include "nvrtc/nvrtc.h"

/* As ck_nvrtc_compile, but -restrict applies only if the job has it. It fails if that cannot be ensured. */
bool ck_nvrtc_compile_unaffected(struct ck_arena *arena, const struct ck_nvrtc *nvrtc,
                                 const struct ck_nvrtc_job *job, struct ck_nvrtc_output *output);

#endif
