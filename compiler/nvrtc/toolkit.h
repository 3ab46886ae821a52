/* Where the CUDA toolkit is. */
#ifndef CK_TOOLKIT_H
#define CK_TOOLKIT_H

#include "support/arena.h"

struct ck_toolkit {
    const char *root;     /* absolute */
    ck_strings nvcc;      /* its path, which may not exist or be a wrapper, and any flags from CUDACXX */
    const char *found_by; /* "--toolkit", "CUDA_HOME", ... */
};

/* Takes the first that is set of `given`, CUDACXX, CUDA_HOME and CUDA_PATH, and fails if it is wrong. Else
 * looks in the environment that pip installed cukiln into, then for nvcc or ptxas on PATH, and last in
 * /usr/local/cuda. */
bool ck_toolkit_find(struct ck_arena *arena, const char *given, struct ck_toolkit *toolkit);

/* Where its ptxas should be. */
const char *ck_toolkit_ptxas(struct ck_arena *arena, const struct ck_toolkit *toolkit);

/* The real path of its NVRTC library, or NULL. */
const char *ck_toolkit_nvrtc(struct ck_arena *arena, const struct ck_toolkit *toolkit);

/* The header folders that belong to an NVRTC library. */
ck_strings ck_toolkit_include(struct ck_arena *arena, const char *nvrtc);

#endif
