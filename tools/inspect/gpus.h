/* GPUs that are asked about, not present: their familiar names, and the options that describe them. */
#ifndef GPUS_H
#define GPUS_H

#include "command/options.h"
#include "project/targets.h"
#include "table/variables.h"

/* "H100", or "" if none is known. */
const char *gpu_name(uint32_t sm);

/* "sm_90 (H100)" */
const char *gpu_label(struct ck_arena *arena, uint32_t sm);

/* Those that CUDA 13 serves. */
tier_list common_sms(struct ck_arena *arena);

bool read_sms_option(struct ck_arena *arena, const struct arguments *arguments, enum option_id option,
                     tier_list *sms);

/* UINT32_MAX if it is not given. */
bool read_driver_option(const struct arguments *arguments, uint32_t *driver);

/* The loader's variables, from this process's environment. */
struct ck_variables read_variables(void);
const char *variables_text(struct ck_arena *arena, const struct ck_variables *variables);

#endif
