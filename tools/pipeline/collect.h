/* The step that gathers an area's artifacts into its index and its blob. */
#ifndef COLLECT_H
#define COLLECT_H

#include "emit/built.h"
#include "pipeline/pack.h"

struct area_job {
    struct step step;
    artifact_jobs jobs; /* in the index's order */
    pack_jobs packs;    /* one for each of those that is in the index */
    enum ck_compression compression;
    struct step_group group;
    struct ck_arena kept;
    ck_strings lost_options; /* of ptxas, which JIT cannot be given */
    struct built_area built; /* the step alone writes to all but its spec */
};

bool collect_step(struct step *step);

/* Adds the steps that pack the area's artifacts, once all its other steps are planned, and makes them all a
 * group. */
void collect_plan_packing(struct ck_arena *arena, struct area_job *area, step_list *steps);

/* Frees the packed artifacts, which a failed build may have left. */
void collect_free_packing(struct area_job *area);

#endif
