/* The step that compiles one tier with a plain call of its compiler, and compares that with what the build
 * made. */
#ifndef VERIFY_H
#define VERIFY_H

#include "pipeline/artifact_job.h"

struct verify_job {
    struct step step;
    const struct artifact_job *ptx;
    artifact_jobs cubins;

    struct ck_arena kept;
    ck_strings differences;
    size_t compared;   /* artifacts */
    size_t uncompared; /* cubins that the compiler cannot make on its own */
};

bool verify_step(struct step *step);

#endif
