/* The kernels and variables of an area that is made from a fatbin. */
#ifndef FATBIN_INDEX_H
#define FATBIN_INDEX_H

#include "pipeline/artifact_job.h"

/* Fills them in from the facts of the area's artifacts. Unlike other areas, this one may have no kernel, and
 * its targets need not agree on anything, since nvcc's do not have to. */
void fatbin_index_merge(struct ck_arena *arena, artifact_jobs jobs, struct ck_area *area);

#endif
