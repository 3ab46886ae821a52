/* ptxas, which makes the cubins from every front end's PTX. */
#ifndef PTXAS_H
#define PTXAS_H

#include "code/jit_options.h"
#include "frontend/workspace.h"

/* Asks this ptxas for its version and its targets. */
bool ptxas_open(struct toolchain *toolchain, const char *path);

/* The same for the toolkit's own, where nvcc is not the front end. */
bool ptxas_open_toolkits(struct toolchain *toolchain);

/* One to ask nvcc about, where its answer is to serve every target. */
const cukiln_tier *newest_target(const struct toolchain *toolchain);

/* The flags in the command that nvcc would run, with a lone "-arch=" for the target. */
ck_strings ptxas_flags_from_nvcc(struct ck_arena *arena, ck_strings command);

/* The same with no nvcc to ask, from the few compiler flags that reach ptxas. `*unused` receives the others.
 */
ck_strings ptxas_flags_from_table(struct ck_arena *arena, ck_strings flags, enum ck_flag_rule rule,
                                  ck_strings *unused);

/* Puts the target into those flags, or into a command of nvlink. */
ck_strings command_for_target(struct ck_arena *arena, ck_strings flags, cukiln_tier target);

/* The area's name reaches the cubin's line information. */
bool ptxas_run(struct workspace *work, const char *area, ck_strings flags, struct ck_bytes ptx,
               struct ck_bytes *cubin);

#endif
