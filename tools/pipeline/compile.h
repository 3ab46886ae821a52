/* The step that makes one source's PTX or object, or takes a ready cubin: from the cache if nothing that it
 * depends on has changed, else by a front end. */
#ifndef COMPILE_H
#define COMPILE_H

#include "pipeline/artifact_job.h"

bool compile_step(struct step *step);

/* Ranks a compile above every cubin, and by how long it last took. */
uint64_t compile_cost(struct ck_arena *arena, const struct artifact_job *job);

/* Ranks the steps that wait for this PTX by its length, which is about how long ptxas takes. */
void rank_assemblies(const struct artifact_job *job);

/* The key and the inputs of the output, if the cache has it. It reads no artifact. */
bool compile_find(struct ck_arena *arena, const struct artifact_job *job, struct ck_found *found);

#endif
