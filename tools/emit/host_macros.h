#ifndef HOST_MACROS_H
#define HOST_MACROS_H

#include "support/arena.h"

/* The header, followed by lines that give host code these macros of the kernels. Host code that has one of
 * them with another value no longer compiles. */
struct ck_bytes with_host_macros(struct ck_arena *arena, struct ck_bytes header, const char *table,
                                 ck_strings macros);

#endif
