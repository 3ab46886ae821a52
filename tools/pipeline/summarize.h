/* The hashes of an area's kernels, for its manifest. */
#ifndef SUMMARIZE_H
#define SUMMARIZE_H

#include "pipeline/artifact_job.h"

/* A summary as manifest/code_summary.h has it, in the arena. The jobs made the artifacts of `index`, and must
 * still have their images. */
json_t *summarize_area(struct ck_arena *arena, struct workspace *work, const struct ck_area *index,
                       artifact_jobs jobs);

#endif
