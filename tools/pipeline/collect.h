/* The step that makes an area's index from its artifacts, and puts those aside until they are packed. */
#ifndef COLLECT_H
#define COLLECT_H

#include "emit/built.h"
#include "pack/sketch.h"
#include "pipeline/kept_artifact.h"

struct area_job {
    struct step step;
    artifact_jobs jobs; /* in the index's order */
    enum ck_compression compression;
    bool seeks_partner;
    const char *keep_ptx; /* the folder for its withheld PTX, or NULL */
    struct step_group group;

    /* The step makes these. */
    struct ck_arena kept;
    CK_LIST(struct kept_artifact) artifacts; /* one for each in the index */
    struct ck_digest digest;
    struct ck_sketch sketch; /* empty unless it seeks a partner */
    struct built_area built; /* but for its spec, which is given, and its blob, which is gathered later */
};

bool collect_step(struct step *step);

/* Makes the area's steps a group, once they are all planned. */
void collect_plan_group(struct area_job *area);

#endif
