/* The step that has ptxas make one cubin, from exactly its tier's text. */
#ifndef ASSEMBLE_H
#define ASSEMBLE_H

#include "pipeline/artifact_job.h"

bool assemble_step(struct step *step);

#endif
