/* The familiar names of GPUs that are asked about, and need not be present. */
#ifndef GPUS_H
#define GPUS_H

#include "support/arena.h"
#include "table/target.h"

/* "H100", or "" if none is known. */
const char *gpu_name(uint32_t sm);

/* "sm_90 (H100)" */
const char *gpu_label(struct ck_arena *arena, uint32_t sm);

/* Those that CUDA 13 serves. */
ck_tiers common_sms(struct ck_arena *arena);

#endif
