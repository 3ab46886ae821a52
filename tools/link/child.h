/* Runs the user's own commands. Unlike a compiler's step, each keeps this process's environment, terminal,
 * process group and jobserver. */
#ifndef LINK_CHILD_H
#define LINK_CHILD_H

#include "support/arena.h"

/* Searches PATH. What the command prints goes to the files `output`.out and `output`.err, unless `output` is
 * NULL. `status` is as a shell would give it. Fails if the command cannot start. A signal that would end this
 * process goes to the command first, and must be held by the caller. */
bool child_run(struct ck_arena *arena, ck_strings command, const char *output, int *status);

/* What the command prints, or "" if it cannot start. */
const char *child_answer(struct ck_arena *arena, ck_strings command);

/* Whether a signal that will end this process is being held. */
bool child_is_interrupted(void);

#endif
