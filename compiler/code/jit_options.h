/* The flags that ptxas gets, and those of them that the driver's JIT must get too, so that it makes the same
 * code from the same PTX. */
#ifndef CK_JIT_OPTIONS_H
#define CK_JIT_OPTIONS_H

#include "support/arena.h"

/* Where a compiler's flag and -Xptxas set one option, nvcc obeys the flag, and NVRTC obeys -Xptxas. */
enum ck_flag_rule {
    CK_AS_NVCC,
    CK_AS_NVRTC
};

/* What ptxas is told for these flags of a compiler's, where there is no nvcc to ask. `*unused` receives the
 * names of the flags that do not concern it. */
ck_strings ck_ptxas_flags(struct ck_arena *arena, ck_strings flags, enum ck_flag_rule rule,
                          ck_strings *unused);

struct ck_jit_options {
    const char *text; /* those that change the code; NULL if there are none */
    bool are_recent;  /* a driver that is older than this ptxas may not know one of them */
    ck_strings lost;  /* those that change the code, and that JIT cannot be given */
};

struct ck_jit_options ck_jit_options(struct ck_arena *arena, ck_strings ptxas_flags);

#endif
