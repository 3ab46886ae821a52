/* The step that compiles one tier with a plain call of its compiler, and compares that with what the build
 * made. */
#ifndef VERIFY_H
#define VERIFY_H

#include "pipeline/artifact_job.h"

struct verify_job {
    struct step step;
    const struct artifact_job *compiled; /* the PTX, or a ready cubin */
    artifact_jobs cubins;

    struct ck_arena kept;
    ck_strings differences;
    size_t compared;     /* artifacts */
    size_t uncompared;   /* that the compiler cannot make on its own */
    const char *why_not; /* a constant */
};

bool verify_step(struct step *step);

#endif
