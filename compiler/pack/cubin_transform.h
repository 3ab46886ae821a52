/* Splits a cubin into two parts that compress better. codec/cubin_restore.h describes them, and undoes this.
 */
#ifndef CK_PACK_CUBIN_TRANSFORM_H
#define CK_PACK_CUBIN_TRANSFORM_H

#include "codec/cubin_restore.h"
#include "pack/encode.h"
#include "syntax/elf.h"

struct ck_cubin_parts {
    struct ck_slice script;
    struct ck_slice code; /* points into the cubin */
    struct ck_code_range range;
};

/* From the first instruction to the last. */
struct ck_code_range ck_cubin_code(const struct ck_elf *elf);

/* Returns false for an input that is too large, or is no 64-bit ELF file for CUDA. It restores its own result
 * and compares that with the input before it returns true. */
bool ck_cubin_transform(struct ck_arena *arena, struct ck_slice cubin, struct ck_cubin_parts *parts);

#endif
