/* Finds the source of a linked area that each instance is to be compiled with. Only the compiler can tell, so
 * each source is given a trial compile with the instances, for the area's first tier. The first source is
 * tried first, and the others then share what it does not define. */
#ifndef PLACEMENT_H
#define PLACEMENT_H

#include "pipeline/artifact_job.h"

/* Makes the objects of this link wait until the instances are placed, if their area has any to place. The
 * area's first link, which may be this one, gets the steps for that, and adds them to `steps`. */
void placement_plan(struct ck_arena *arena, struct artifact_job *link, const struct artifact_job *first_link,
                    step_list *steps);

/* Places the instances with no compile, if the cache has every trial. True for NULL, which has none. */
bool placement_find(struct ck_arena *arena, struct placement *placement);

#endif
