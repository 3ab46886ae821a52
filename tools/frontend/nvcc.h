/* What the nvcc front end shares with the one that links. */
#ifndef NVCC_H
#define NVCC_H

#include "frontend/dryrun.h"
#include "frontend/frontend.h"

/* Puts the unit's source, macros and folders into nvcc's commands. */
void nvcc_plan_commands(struct toolchain *toolchain, const struct dryrun *dryrun, struct unit *unit);

bool nvcc_compile(struct workspace *work, const struct unit *unit, struct compiled *compiled);

/* Calls nvcc itself on the unit's source. The options say what it makes, and where. The unit's commands may
 * be those of another source of its area. */
bool nvcc_run_plainly(struct workspace *work, const struct unit *unit, ck_strings options);

#endif
