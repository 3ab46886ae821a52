/* Compresses one part of an artifact as the stream that codec/lzma_unpack.h reads. */
#ifndef CK_PACK_LZMA_PACK_H
#define CK_PACK_LZMA_PACK_H

#include "pack/stream.h"

/* The stream records the model, so the reader need not be told. */
enum ck_lzma_model {
    CK_LZMA_BYTES,       /* predicts a byte from the one before it: for scripts, PTX and all else */
    CK_LZMA_INSTRUCTIONS /* predicts a byte from its place in an instruction: for a cubin's code */
};

/* The prefix may be empty. Returns false if memory ran out. The caller frees `packed` either way. */
bool ck_lzma_pack(struct ck_span part, struct ck_span prefix, enum ck_lzma_model model,
                  struct ck_stream *packed);

#endif
