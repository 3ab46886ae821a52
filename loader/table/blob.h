/* The stored bytes of an area, whatever their format, and how an artifact is unpacked from them. */
#ifndef CK_BLOB_H
#define CK_BLOB_H

#include "codec/cursor.h"
#include "table/area.h"
#include "table/source.h"

enum {
    CK_MAX_PREFIX_DEPTH = 4, /* within one area */
    CK_PART_CHECKSUM_SIZE = 4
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
    CK_TRANSFORM_REORDERED_CUBIN = 2, /* only format 2 is written with it */
    CK_TRANSFORM_CUBIN = 3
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
    uint32_t edits_size; /* if it is not 0, the codec gives edits of this size, and those give the part */
    enum ck_codec codec;
    bool uses_prefix;  /* the part of the same role of another artifact, unpacked but still transformed */
    bool from_partner; /* that artifact is the payload's counterpart, and not its prefix */
    bool has_checksum; /* the packed bytes start with one */
};

struct ck_payload {
    struct ck_part parts[CK_PARTS];
    enum ck_transform transform;
    uint32_t prefix;      /* another artifact's index */
    uint32_t counterpart; /* the index of the partner's artifact for the same target, once that is set */
    uint32_t code_offset; /* in the cubin */
};

struct ck_memory {
    uint8_t *bytes;
    size_t size;
    /* Set before it is allocated, for an artifact that the caller is waiting for. Unpacking then maps all its
     * pages at once, and may start a thread. That is quicker, but holds up the driver on any other thread. */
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
    uint64_t packing_checksum; /* its first 8 bytes */
    bool needs_lzma;
    bool is_compiled_in; /* it is part of the program, so only an accident could change it */

    /* The other area of the table that this one is packed against, if it has one. */
    bool has_partner;
    uint32_t partner_position;
    uint64_t partner_checksum;
    struct ck_blob *partner; /* NULL until ck_area_set_partner */

    /* Whoever opens the area sets these. */
    cukiln_unpack_fn *lzma;
    const char *ptx_folder; /* where its withheld PTX is kept, or NULL */
};

/* The bytes are aligned as malloc aligns. Freeing leaves the memory empty, and accepts that. */
bool ck_memory_allocate(struct ck_memory *memory, size_t size);
void ck_memory_free(struct ck_memory *memory);

/* Writes exactly the part's size. _DAMAGED or _OUT_OF_MEMORY, with no message. */
cukiln_status ck_part_unpack(const struct ck_blob *blob, const struct ck_part *part, struct ck_slice prefix,
                             uint8_t *bytes);

/* Unpacks an artifact to the start of `image`, which must be empty and is the caller's to free, and compares
 * its SHA-256 with the area's record. A NUL follows its last byte. Withheld PTX is read from the blob's
 * `ptx_folder`, which must be set. _DAMAGED, _OUT_OF_MEMORY or, for that, _FILE. */
cukiln_status ck_unpack(const struct ck_area *area, const struct ck_artifact *artifact,
                        struct ck_memory *image);

/* The two halves of ck_unpack, for a caller that hashes while it does something else. The first leaves
 * `headroom` bytes free before the artifact, and zeros after it up to the next multiple of 8 beyond its end.
 */
cukiln_status ck_unpack_unverified(const struct ck_area *area, const struct ck_artifact *artifact,
                                   size_t headroom, struct ck_memory *image);
cukiln_status ck_verify(const struct ck_area *area, const struct ck_artifact *artifact, const uint8_t *bytes);

/* Whether ck_unpack_unverified would itself find accidental damage, so that the driver may see its result. */
static inline bool ck_has_checksums(const struct ck_area *area, const struct ck_artifact *artifact)
{
    return area->format >= 3 &&
           area->blob->payloads[artifact - area->artifacts.items].transform != CK_TRANSFORM_NONE;
}

/* Whether it is safe, and quicker, to hash the artifact on another thread while the driver loads it. */
static inline bool ck_may_hash_late(const struct ck_area *area, const struct ck_artifact *artifact)
{
    const uint32_t worth_a_thread = 64
                                    << 10; /* a smaller cubin is hashed in the time that starting one takes */
    return artifact->kind == CUKILN_KIND_CUBIN && ck_has_checksums(area, artifact) &&
           artifact->size >= worth_a_thread && ck_os_processors() > 1;
}

/* How many bytes it takes to unpack the blob's first `count` artifacts, each with all its prefixes. */
uint64_t ck_unpacking_work(const struct ck_blob *blob, size_t count);

#endif
