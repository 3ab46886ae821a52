/* The steps that compress an area's artifacts, one each. */
#ifndef PACK_H
#define PACK_H

#include "pack/pack.h"
#include "pipeline/collect.h"

struct pack_job {
    struct step step;
    const struct kept_artifact *artifact;
    const struct kept_artifact *prefix;      /* in its own area, or NULL */
    const struct kept_artifact *counterpart; /* in its area's partner, or NULL */
    enum ck_compression compression;
    struct ck_arena kept; /* freed once the area is gathered */
    struct ck_packed_artifact packed;
    size_t kept_size;
};

typedef CK_LIST(struct pack_job) pack_jobs;

/* Gives a job for each artifact of a collected area, in order. Those with work to do join `steps`, and come
 * before `gather`, whose source, workspace and group they take. `partner` may be NULL. */
pack_jobs pack_plan(struct ck_arena *arena, const struct area_job *area, const struct area_job *partner,
                    struct step *gather, step_list *steps);

/* For a job whose step, if it has one, has run. */
bool pack_result(struct workspace *work, const struct pack_job *job, struct ck_packed_artifact *packed);

#endif
