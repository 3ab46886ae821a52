/* Turns a project into steps: opens the toolchain, resolves the targets, and refuses what cannot be built. */
#ifndef PLAN_H
#define PLAN_H

#include "pipeline/collect.h"
#include "pipeline/verify.h"
#include "report/messages.h"

struct area_plan {
    const struct area_spec *spec;
    const char *source; /* as seen from the working folder */
    ck_tiers tiers;
    ck_tiers sms;      /* that get a cubin */
    ck_tiers unserved; /* asked for, and below its tiers */
    struct area_job collect;
};

struct plan {
    /* These are given. */
    struct ck_arena *arena; /* the main thread's */
    const struct project *project;
    struct toolchain *toolchain;
    const struct messages *messages;
    bool against_compiler;

    CK_LIST(struct area_plan *) areas;
    CK_LIST(struct verify_job *) verifications;
    step_list steps;
};

bool plan_make(struct plan *plan);

/* Frees what the steps have made. */
void plan_free(struct plan *plan);

#endif
