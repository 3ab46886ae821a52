/* Turns a project into steps: opens the toolchain, resolves the targets, and refuses what cannot be built. */
#ifndef PLAN_H
#define PLAN_H

#include "pipeline/collect.h"
#include "pipeline/resolve.h"
#include "pipeline/verify.h"
#include "report/messages.h"

struct area_plan {
    const struct area_spec *spec;
    struct area_targets targets;
    struct area_job collect;
};

struct plan {
    /* These are given. */
    struct ck_arena *arena; /* the main thread's */
    const struct project *project;
    struct toolchain *toolchain;
    const struct messages *messages;
    bool against_compiler;
    const char *keep_ptx; /* an absolute folder, or NULL */

    CK_LIST(struct area_plan *) areas;
    CK_LIST(struct verify_job *) verifications;
    artifact_jobs jobs; /* all, with those of objects */
    step_list steps;
};

bool plan_make(struct plan *plan);

/* Frees what the steps have made. */
void plan_free(struct plan *plan);

#endif
