/* Many variables change a compiler's output unseen, so the tools get only a few. */
#ifndef ENVIRONMENT_H
#define ENVIRONMENT_H

#include "support/arena.h"

/* The tools' variables, as NAME=VALUE. `asked_for` lists more names. `*kept` receives the ones that may
 * change the output, which are those and nvcc's own. */
ck_strings tool_environment(struct ck_arena *arena, const char *asked_for, bool for_launcher,
                            ck_strings *kept);

/* Those of this process's variables that the script names, and that `environment` lacks. */
ck_strings variables_named_in(struct ck_arena *arena, const char *script, ck_strings environment);

/* NULL if it is not set. */
const char *environment_get(ck_strings environment, const char *name);

/* Adds NAME=VALUE, in place of any earlier value. */
void environment_set(struct ck_arena *arena, ck_strings *environment, const char *entry);

#endif
