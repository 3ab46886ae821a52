/* The stored bytes of an area, whatever their format, and how an artifact is unpacked from them. */
#ifndef CK_BLOB_H
#define CK_BLOB_H

#include "codec/cursor.h"
#include "table/area.h"
#include "table/source.h"

enum {
    CK_MAX_PREFIX_DEPTH = 4
};

/* Tables store the numbers of these two. */
enum ck_codec {
    CK_CODEC_STORED = 0,
    CK_CODEC_ZSTD = 1,
    CK_CODEC_LZMA = 2,
    CK_CODEC_SAME = 3 /* the part equals its prefix, and takes no room */
};

enum ck_transform {
    CK_TRANSFORM_NONE = 0,
    CK_TRANSFORM_PTX = 1,
    CK_TRANSFORM_CUBIN = 2
};

/* The main part is the artifact itself, the tokens of PTX, or a cubin's script. */
enum ck_part_role {
    CK_PART_MAIN,
    CK_PART_CODE,
    CK_PARTS
};

/* Bytes that are compressed as one. */
struct ck_part {
    uint64_t offset; /* in the blob */
    uint32_t packed_size;
    uint32_t size;
    enum ck_codec codec;
    bool uses_prefix; /* the part of the same role of the payload's prefix, unpacked but still transformed */
};

struct ck_payload {
    struct ck_part parts[CK_PARTS];
    enum ck_transform transform;
    uint32_t prefix;      /* another artifact's index */
    uint32_t code_offset; /* in the cubin */
};

struct ck_memory {
    uint8_t *bytes;
    size_t size;
    /* Set before it is allocated, to map all its pages at once. That is quicker for a thread that works
     * alone, but it holds up the driver on any other. */
    bool at_once;
};

struct ck_index {
    struct ck_part part;
    const uint8_t *sha256;
    uint32_t kernel_count;
    uint32_t parameter_count;
    uint32_t variable_count;
    struct ck_memory memory; /* of the area's kernels and variables; empty until they are read */
};

struct ck_blob {
    struct ck_source source; /* exactly this blob */
    uint32_t area_count;     /* of its table, as is the digest */
    struct ck_digest table_digest;
    struct ck_slice contents;    /* a checked copy of what the area's digest covers */
    struct ck_payload *payloads; /* one an artifact */
    struct ck_index index;
    bool needs_lzma;
    cukiln_unpack_fn *lzma; /* whoever opens the area sets it */
};

/* The bytes are aligned as malloc aligns. Freeing leaves the memory empty, and accepts that. */
bool ck_memory_allocate(struct ck_memory *memory, size_t size);
void ck_memory_free(struct ck_memory *memory);

/* Writes exactly the part's size. _DAMAGED or _OUT_OF_MEMORY, with no message. */
cukiln_status ck_part_unpack(const struct ck_blob *blob, const struct ck_part *part, struct ck_slice prefix,
                             uint8_t *bytes);

/* Unpacks a shipped artifact to the start of `image`, which must be empty and is the caller's to free, and
 * compares its SHA-256 with the area's record. A NUL follows its last byte. _DAMAGED or _OUT_OF_MEMORY. */
cukiln_status ck_unpack(const struct ck_area *area, const struct ck_artifact *artifact,
                        struct ck_memory *image);

#endif
