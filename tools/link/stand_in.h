/* How cukiln gets between a link command and its linker.
 *
 * GCC and Clang look for the linker in the folders of COMPILER_PATH, and nvcc links through one of them. So
 * the command runs as it was given, with a folder there in which each linker's name leads to cukiln. The
 * compilers have by then read their own options and response files, and compiled any sources. */
#ifndef LINK_STAND_IN_H
#define LINK_STAND_IN_H

#include "link/request.h"

/* Runs the user's command, whose exit status `status` becomes. */
bool link_run_command(struct ck_arena *arena, struct link_request request, ck_strings command, int *status);

/* Whether a process with this argv[0] was started as the linker. */
bool link_is_stand_in(const char *program);

/* What that process does, given all its arguments. `status` is the real linker's. */
bool link_stand_in(struct ck_arena *arena, ck_strings arguments, int *status);

#endif
