/* Rewrites PTX so that it compresses better. codec/ptx_restore.h describes the result, and undoes it. */
#ifndef CK_PACK_PTX_TRANSFORM_H
#define CK_PACK_PTX_TRANSFORM_H

#include "pack/stream.h"

/* Declines an input that is empty, too large, or not text because it holds a zero byte. It restores its own
 * result and compares that with the input before it reports success. The caller frees `tokens`, which is
 * empty after a failure. */
enum ck_transform_result ck_ptx_transform(struct ck_span text, struct ck_stream *tokens);

#endif
