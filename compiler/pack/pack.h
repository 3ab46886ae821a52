/* The one writer of an area's blob. */
#ifndef CK_PACK_H
#define CK_PACK_H

#include "pack/area.h"

enum ck_compression {
    CK_COMPRESS_BEST, /* the default */
    CK_COMPRESS_FAST,
    CK_COMPRESS_SMALLEST,
    CK_COMPRESS_NONE
};

struct ck_packed {
    char *data;
    size_t size;
};

struct ck_packed_artifact {
    struct ck_payload payload;       /* the parts have no offsets yet */
    struct ck_slice parts[CK_PARTS]; /* without their checksums */
};

/* Fills in an artifact's size and SHA-256. Fails past the limit on size. */
bool ck_artifact_describe(struct ck_artifact *artifact, struct ck_bytes bytes);

/* What the area's digest is in its own format, or in the one that is written if it has none yet. */
struct ck_digest ck_area_digest(struct ck_arena *arena, const struct ck_area *area);

/* An artifact as it is. pack/artifact.h compresses one. */
struct ck_packed_artifact ck_store_artifact(struct ck_bytes image);

/* `artifacts` has an entry for each of the area's, which is not read if that is withheld. The compression is
 * that of the index. The blob lacks its table's part of the header until it is sealed. */
struct ck_packed ck_write_blob(struct ck_arena *arena, const struct ck_area *area,
                               const struct ck_packed_artifact *artifacts, enum ck_compression compression);

/* The same for artifacts that may be packed against those of `partner`, which has been read from its own blob
 * and has its position in the table. The blob names it only if a part needs it. */
struct ck_packed ck_write_blob_against(struct ck_arena *arena, const struct ck_area *area,
                                       const struct ck_packed_artifact *artifacts,
                                       enum ck_compression compression, const struct ck_area *partner);

/* Makes the blobs one table, and reads them back into `table` with the loader's own reader. It touches no
 * byte past a blob's head. */
bool ck_seal(struct ck_arena *arena, const char *name, const struct ck_packed *blobs, size_t count,
             struct ck_table *table);

/* The size of all that comes before the artifacts, in the blob of an area that ck_seal has read. */
size_t ck_head_size(const struct ck_area *area);

#endif
