/* Splits a cubin into two parts that compress better. codec/cubin_restore.h describes them, and undoes this.
 */
#ifndef CK_PACK_CUBIN_TRANSFORM_H
#define CK_PACK_CUBIN_TRANSFORM_H

#include "codec/cubin_restore.h"
#include "pack/encode.h"

struct ck_cubin_parts {
    struct ck_slice script;
    struct ck_slice code; /* of the range's size */
    struct ck_code_range range;
};

/* Returns false for an input that is too large, or is no 64-bit ELF file for CUDA. It restores its own result
 * and compares that with the input before it returns true. */
bool ck_cubin_transform(struct ck_arena *arena, struct ck_slice cubin, struct ck_cubin_parts *parts);

#endif
