/* The stored bytes of an area, and how an artifact is unpacked from them. */
#ifndef CK_BLOB_H
#define CK_BLOB_H

#include "table/area.h"
#include "table/source.h"

enum {
    CK_MAX_PREFIX_DEPTH = 4
};

/* Tables store these numbers. */
enum ck_packing {
    CK_PACKING_ABSENT = 0,
    CK_PACKING_STORED = 1,
    CK_PACKING_ZSTD = 2,
    CK_PACKING_ZSTD_PREFIX = 3
};

struct ck_payload {
    uint64_t offset;
    uint32_t size;
    enum ck_packing packing;
    uint32_t prefix; /* an earlier artifact's index */
};

struct ck_blob {
    struct ck_source source; /* exactly this blob */
    uint32_t format;
    uint32_t area_count; /* of its table, as is the digest */
    struct ck_digest table_digest;
    struct ck_payload *payloads; /* one an artifact */
};

/* Unpacks a shipped artifact and compares its SHA-256 with the index. The image is aligned as malloc
 * aligns, has a NUL after its last byte, and is the caller's to free. _DAMAGED or _OUT_OF_MEMORY. */
cukiln_status ck_unpack(const struct ck_area *area, const struct ck_artifact *artifact, uint8_t **image);

#endif
