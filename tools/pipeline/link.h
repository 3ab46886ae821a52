/* The step that makes one tier's PTX from the objects of a linked area's sources. */
#ifndef LINK_H
#define LINK_H

#include "pipeline/artifact_job.h"

/* Above every compile, since all of the tier's cubins wait for it. */
#define LINK_COST (UINT64_C(1) << 49)

bool link_step(struct step *step);

/* As compile_find: the key and the inputs of the PTX, if the cache has every object. */
bool link_find(struct ck_arena *arena, const struct artifact_job *job, struct ck_found *found);

#endif
