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

/* An artifact's record, given its key and minimum driver. Fails past the limit on size. */
bool ck_artifact_describe(struct ck_artifact *artifact, struct ck_bytes bytes);

/* `images` has the bytes of each artifact. The blob lacks its table's part of the header until it is sealed,
 * so it depends on no other area. */
struct ck_packed ck_pack(struct ck_arena *arena, const struct ck_area_index *area,
                         const struct ck_bytes *images, enum ck_compression compression);

/* Makes the blobs one table, and returns its digest. */
struct ck_digest ck_seal(const char *table, const struct ck_packed *areas, size_t count);

#endif
