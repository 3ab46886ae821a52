/* The one writer of an area's blob. */
#ifndef CK_PACK_H
#define CK_PACK_H

#include "pack/area.h"

enum ck_compression {
    CK_COMPRESS_FAST,
    CK_COMPRESS_NONE,
    CK_COMPRESS_BEST
};

struct ck_packed {
    char *data;
    size_t size;
};

/* Fills in an artifact's size and SHA-256. Fails past the limit on size. */
bool ck_artifact_describe(struct ck_artifact *artifact, struct ck_bytes bytes);

/* The SHA-256 of the index that ck_pack would write. */
struct ck_digest ck_area_digest(struct ck_arena *arena, const struct ck_area *area);

/* Adds what decides ck_pack's result, other than the area, to a cache key. */
void ck_hash_packer(struct ck_hasher *hasher, enum ck_compression compression);

/* `images` has the bytes of each artifact. The blob lacks its table's part of the header until it is sealed,
 * so it depends on no other area. */
struct ck_packed ck_pack(struct ck_arena *arena, const struct ck_area *area, const struct ck_bytes *images,
                         enum ck_compression compression);

/* Makes the blobs one table, and reads them back into `table` with the loader's own reader. */
bool ck_seal(struct ck_arena *arena, const char *name, const struct ck_packed *blobs, size_t count,
             struct ck_table *table);

#endif
