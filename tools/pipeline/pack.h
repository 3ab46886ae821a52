/* The steps that compress an area's artifacts, one each. */
#ifndef PACK_H
#define PACK_H

#include "pack/pack.h"
#include "pipeline/artifact_job.h"

struct pack_job {
    struct step step;
    const struct artifact_job *artifact;
    const struct artifact_job *prefix; /* what it is compressed against, or NULL */
    uint32_t prefix_index;             /* among the area's artifacts */
    enum ck_compression compression;
    struct ck_arena kept; /* freed once the area is collected */
    struct ck_packed_artifact packed;
};

typedef CK_LIST(struct pack_job) pack_jobs;

/* Gives a job for each of the area's artifacts, in order. Those with work to do join `steps`, and come before
 * `collect`, whose source and workspace they take. */
pack_jobs pack_plan(struct ck_arena *arena, artifact_jobs jobs, enum ck_compression compression,
                    struct step *collect, step_list *steps);

/* For a job whose step, if it has one, has run. */
struct ck_packed_artifact pack_result(const struct pack_job *job);

#endif
