/* Reads the kernels' parameters from two files that cicc writes beside its PTX: the device code lowered to C,
 * and the host's stubs. */
#ifndef CICC_DECLARATIONS_H
#define CICC_DECLARATIONS_H

#include "support/arena.h"

/* Gives a text for ck_declarations_apply. What it does not understand, it leaves out. */
const char *cicc_declarations(struct ck_arena *arena, const char *device_code, const char *stubs);

#endif
