/* The environment variables that nvcc and its host compiler obey. */
#ifndef NVCC_ENVIRONMENT_H
#define NVCC_ENVIRONMENT_H

#include "support/arena.h"

/* These two become part of each area's settings, and so do not reach nvcc as variables. */
#define PREPEND_VARIABLE "NVCC_PREPEND_FLAGS"
#define APPEND_VARIABLE "NVCC_APPEND_FLAGS"

/* Those of the others that are set, as NAME=VALUE. Folders to search are made absolute, since the tools run
 * in other folders. */
ck_strings nvcc_environment(struct ck_arena *arena);

/* The folders in CPATH and its kin, likewise. */
ck_strings nvcc_environment_folders(struct ck_arena *arena);

#endif
