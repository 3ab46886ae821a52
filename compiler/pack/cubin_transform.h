/* Splits a cubin into two parts that compress better. codec/cubin_restore.h describes them, and undoes this.
 */
#ifndef CK_PACK_CUBIN_TRANSFORM_H
#define CK_PACK_CUBIN_TRANSFORM_H

#include "codec/cubin_restore.h"
#include "pack/stream.h"

struct ck_cubin_parts {
    struct ck_stream script;
    struct ck_stream code; /* of the range's size */
    struct ck_code_range range;
};

/* Declines an input that is too large, or is no 64-bit ELF file for CUDA. It restores its own result and
 * compares that with the input before it reports success. The caller frees `parts`, which are empty after a
 * failure. */
enum ck_transform_result ck_cubin_transform(struct ck_span cubin, struct ck_cubin_parts *parts);

void ck_cubin_parts_free(struct ck_cubin_parts *parts);

#endif
