/* Whether two compiles of one source gave the same code. Their names for static and anonymous things, and
 * their line information, depend on the source's path, so those are left out. Each fails with the first
 * difference. */
#ifndef CK_COMPARE_H
#define CK_COMPARE_H

#include "support/arena.h"

bool ck_ptx_same_code(struct ck_arena *arena, struct ck_bytes ours, struct ck_bytes theirs);

/* Compares the machine code, the constants and the data. */
bool ck_cubin_same_code(struct ck_arena *arena, struct ck_bytes ours, struct ck_bytes theirs);

#endif
