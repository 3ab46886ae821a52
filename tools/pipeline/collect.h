/* The step that gathers an area's artifacts into its index and its blob. */
#ifndef COLLECT_H
#define COLLECT_H

#include "emit/built.h"
#include "pipeline/artifact_job.h"

struct area_job {
    struct step step;
    artifact_jobs jobs; /* in the index's order */
    enum ck_compression compression;
    struct ck_arena kept;
    struct built_area built; /* the step alone writes to all but its spec */
};

bool collect_step(struct step *step);

#endif
