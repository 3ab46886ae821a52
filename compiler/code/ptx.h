/* Reads from PTX text what the index needs. It is no validator: ptxas sees every text too. */
#ifndef CK_PTX_H
#define CK_PTX_H

#include "code/instances.h"

struct ck_ptx {
    cukiln_tier target;
    uint32_t min_driver;
    ck_kernels kernels; /* with no signatures or types yet; an instance appears under its own name */
    ck_globals globals; /* the .global and .const variables that it defines, but for the compiler's own */
};

/* A failure's message starts with "line N: " where it has a line. Nothing points into `text` afterwards. */
bool ck_ptx_read(struct ck_arena *arena, struct ck_bytes text, struct ck_ptx *ptx);

/* The oldest CUDA release whose driver compiles this PTX version, or 0 if it cannot be a version. */
uint32_t ck_ptx_min_driver(uint32_t major, uint32_t minor);

#endif
