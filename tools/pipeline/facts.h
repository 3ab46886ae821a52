/* Reads an artifact's kernels, variables and needs into its job. This is also the check that a tool's output
 * is whole, before it is cached. */
#ifndef FACTS_H
#define FACTS_H

#include "pipeline/artifact_job.h"

/* `declarations` is as in struct compiled. */
bool facts_of_ptx(struct artifact_job *job, struct ck_bytes text, const char *declarations);

/* For one that was made elsewhere. */
bool facts_of_cubin(struct artifact_job *job, struct ck_bytes bytes);

/* Fails unless the two files have the same kernels, parameters, launch bounds and variables. Two tiers may
 * differ in their private variables, since the headers of CUB, Thrust and libcu++ add other ones for each
 * GPU. */
bool facts_agree(struct ck_arena *arena, const struct artifact_job *a, const struct artifact_job *b);

#endif
