/* Warns of variables that are declared extern in an area that is not linked. The compiler says only that it
 * "treats" such a declaration as a definition, which does not sound like harm. */
#ifndef EXTERNS_H
#define EXTERNS_H

#include "support/arena.h"

/* Gives a line for each variable that the compiler's log or cicc's stubs name. The stubs name them even where
 * the compiler is silent, as under -w or in a system header; they are "" for NVRTC. */
const char *extern_warnings(struct ck_arena *arena, const char *log, const char *stubs);

#endif
