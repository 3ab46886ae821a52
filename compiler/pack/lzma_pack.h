/* Compresses one part of an artifact as the stream that cukiln_lzma_unpack reads. */
#ifndef CK_PACK_LZMA_PACK_H
#define CK_PACK_LZMA_PACK_H

#include "pack/encode.h"

/* The stream records the model, so the reader need not be told. */
enum ck_lzma_model {
    CK_LZMA_BYTES,       /* predicts a byte from the one before it: for scripts, PTX and all else */
    CK_LZMA_EDITS,       /* predicts a byte from nothing but how often it has lately come */
    CK_LZMA_INSTRUCTIONS /* predicts a byte from its place in an instruction: for code without edits */
};

/* The prefix may be empty. */
struct ck_slice ck_lzma_pack(struct ck_arena *arena, struct ck_slice part, struct ck_slice prefix,
                             enum ck_lzma_model model);

#endif
