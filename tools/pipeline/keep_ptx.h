/* --keep-ptx: writes the PTX that a table withholds to a folder, where CUKILN_PTX_DIR can find it. */
#ifndef KEEP_PTX_H
#define KEEP_PTX_H

#include "pipeline/artifact_job.h"
#include "report/json.h"

/* Whether the job made PTX from which the driver's JIT gives the code that ptxas would. */
bool is_ptx_for_jit(struct ck_arena *arena, const struct artifact_job *job);

/* Writes those of the jobs' images that are withheld, and such PTX. It never removes an earlier build's. */
bool keep_ptx_write(struct ck_arena *arena, const char *folder, const char *area, artifact_jobs jobs);

/* Adds the SHA-256 of each file that keep_ptx_write makes to `hashes`, by its path. */
void keep_ptx_list(struct ck_arena *arena, const char *folder, const char *area, artifact_jobs jobs,
                   json_t *hashes);

#endif
