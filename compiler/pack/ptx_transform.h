/* Rewrites PTX so that it compresses better. codec/ptx_restore.h describes the result, and undoes it. */
#ifndef CK_PACK_PTX_TRANSFORM_H
#define CK_PACK_PTX_TRANSFORM_H

#include "pack/encode.h"

/* Returns false for an input that is empty, too large, or not text because it holds a zero byte. It restores
 * its own result and compares that with the input before it returns true. */
bool ck_ptx_transform(struct ck_arena *arena, struct ck_slice text, struct ck_slice *tokens);

#endif
