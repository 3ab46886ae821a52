/* Compresses one part of an artifact, or an index, as one zstd frame. */
#ifndef CK_PACK_ZSTD_PACK_H
#define CK_PACK_ZSTD_PACK_H

#include "pack/encode.h"

enum ck_zstd_level {
    CK_ZSTD_QUICK = 3,
    CK_ZSTD_FAST = 9,
    CK_ZSTD_BEST = 17 /* 19 takes twice the time to save a sixtieth */
};

/* The prefix may be empty. It must not overlap the part, nor end where the part starts. zstd would then
 * search it differently, and the frame would depend on where the two lay in memory. */
struct ck_slice ck_zstd_pack(struct ck_arena *arena, struct ck_slice part, struct ck_slice prefix,
                             enum ck_zstd_level level);

/* For edits. A block ends with each of their streams, so that each gets a Huffman code of its own. */
struct ck_slice ck_zstd_pack_edits(struct ck_arena *arena, struct ck_slice edits, enum ck_zstd_level level);

#endif
