/* The making of one artifact, or of an object that is linked into one. Its step alone writes to it. */
#ifndef ARTIFACT_JOB_H
#define ARTIFACT_JOB_H

#include "code/cubin.h"
#include "frontend/frontend.h"
#include "pipeline/step.h"

struct artifact_job;
typedef CK_LIST(struct artifact_job *) artifact_jobs;

struct artifact_job {
    struct step step;
    const struct frontend *frontend;
    const struct unit *unit;
    struct ck_files *files;
    struct ck_artifact artifact; /* zeros for an object */
    bool only_to_check; /* the cubin of a tier that no SM uses, made so that broken PTX cannot ship */
    const struct artifact_job *ptx; /* that a cubin is made from; NULL for a ready one */
    artifact_jobs objects;          /* that a linked PTX is made from; its step frees their images */
    struct placement *placement;    /* of the instances among those objects; NULL if there is no choice */

    struct ck_arena image_arena; /* freed once the area is packed */
    struct ck_bytes image;
    ck_inputs inputs;
    struct ck_arena kept;       /* of the facts below */
    struct ck_digest cache_key; /* of a compile's or a link's result; zeros if it has no reliable one */
    const char *declarations;   /* of an object */
    struct ck_ptx facts;        /* of a PTX, or of a ready cubin */
    struct ck_cubin cubin_facts;
};

#endif
