/* The second half of a build, which starts once every area is collected. It chooses the areas' partners,
 * packs their artifacts, and gathers each area's into its blob. */
#ifndef GATHER_H
#define GATHER_H

#include "pipeline/plan.h"

/* The arena frees what the steps make, but for each area's `built`. */
step_list gather_plan(struct ck_arena *arena, const struct plan *plan);

#endif
