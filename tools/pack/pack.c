#include "pack/pack.h"

#include <string.h>
#include <zstd.h>

enum {
    NO_PREFIX = -1,
    DEEPEST_PREFIX = 3, /* each costs a load one more frame to unpack */
    FAST_LEVEL = 9,
    BEST_LEVEL = 19
};

bool ck_artifact_describe(struct ck_artifact *artifact, struct ck_bytes bytes)
{
    if (bytes.size > CK_MAX_ARTIFACT_SIZE)
        return ck_error("%s is larger than the limit of %d MB: split the area",
                        ck_artifact_label(artifact).text, CK_MAX_ARTIFACT_SIZE >> 20);
    artifact->size = (uint32_t)bytes.size;
    artifact->sha256 = ck_sha256(bytes.data, bytes.size);
    return true;
}

/* How alike an earlier artifact is likely to be; 0 for not at all. Machine code changes most between majors,
 * and Tegra's differs from that of its neighbours. */
static uint32_t likeness(const struct ck_artifact *earlier, const struct ck_artifact *artifact)
{
    if (!earlier->shipped || (earlier->sm == 0) != (artifact->sm == 0))
        return 0;
    if (earlier->sm == artifact->sm)
        return 4 * CK_TARGET_MAX;
    if (ck_sm_is_tegra(earlier->sm) || earlier->sm > artifact->sm)
        return 1;
    if (earlier->sm / 10 == artifact->sm / 10)
        return 2 * CK_TARGET_MAX + earlier->sm;
    return earlier->sm / 10 * 10 + 9 - earlier->sm % 10; /* the first SM of the nearest major */
}

/* Links each artifact to its likest, then cuts chains from their far ends so that none is too deep. */
static int *choose_prefixes(struct ck_arena *arena, const struct ck_area_index *area)
{
    const struct ck_artifact *artifacts = area->artifacts.items;
    const int count = (int)area->artifacts.count;
    int *prefixes = ck_alloc(arena, area->artifacts.count, sizeof *prefixes);
    int *heights = ck_alloc(arena, area->artifacts.count, sizeof *heights);
    for (int i = count - 1; i >= 0; i--) {
        prefixes[i] = NO_PREFIX;
        uint32_t best = 1;
        for (int j = 0; j < i && artifacts[i].shipped && heights[i] < DEEPEST_PREFIX; j++) {
            if (likeness(&artifacts[j], &artifacts[i]) >= best) {
                best = likeness(&artifacts[j], &artifacts[i]);
                prefixes[i] = j;
            }
        }
        if (prefixes[i] != NO_PREFIX && heights[prefixes[i]] <= heights[i])
            heights[prefixes[i]] = heights[i] + 1;
    }
    return prefixes;
}

static void free_compressor(void *zstd)
{
    ZSTD_freeCCtx(zstd);
}

static void compress(ZSTD_CCtx *zstd, struct ck_bytes image, struct ck_bytes prefix, struct ck_text *blob)
{
    /* The window must reach the start of the prefix. Past 8 MB the usual match finders lose sight of it. */
    int window = 10;
    while (((size_t)1 << window) < image.size + prefix.size)
        window++;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, window);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_enableLongDistanceMatching, prefix.size > (size_t)8 << 20);
    ZSTD_CCtx_refPrefix(zstd, prefix.data, prefix.size);

    const size_t bound = ZSTD_compressBound(image.size);
    char *frame = ck_extend(blob, bound);
    const size_t size = ZSTD_compress2(zstd, frame, bound, image.data, image.size);
    if (ZSTD_isError(size)) /* with room for the bound, only memory can be lacking */
        ck_exhausted(blob->arena);
    blob->size -= bound - size;
}

static void add_payloads(struct ck_text *blob, const struct ck_area_index *area,
                         const struct ck_bytes *images, enum ck_compression compression)
{
    const int *prefixes = choose_prefixes(blob->arena, area);
    ZSTD_CCtx *zstd = ck_own(blob->arena, ZSTD_createCCtx(), free_compressor);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
                           compression == CK_COMPRESS_BEST ? BEST_LEVEL : FAST_LEVEL);
    const size_t directory = blob->size;
    ck_extend(blob, area->artifacts.count * CK_PAYLOAD_SIZE);

    for (size_t i = 0; i < area->artifacts.count; i++) {
        if (!area->artifacts.items[i].shipped)
            continue;
        const size_t offset = blob->size;
        const enum ck_packing packing = compression == CK_COMPRESS_NONE ? CK_PACKING_STORED
                                        : prefixes[i] == NO_PREFIX      ? CK_PACKING_ZSTD
                                                                        : CK_PACKING_ZSTD_PREFIX;
        const bool prefixed = packing == CK_PACKING_ZSTD_PREFIX;
        if (packing == CK_PACKING_STORED)
            ck_append(blob, images[i].data, images[i].size);
        else
            compress(zstd, images[i], prefixed ? images[prefixes[i]] : (struct ck_bytes){NULL, 0}, blob);
        char *record = blob->data + directory + i * CK_PAYLOAD_SIZE;
        ck_put(record + CK_PAYLOAD_OFFSET, offset, 8);
        ck_put(record + CK_PAYLOAD_BYTES, blob->size - offset, 4);
        ck_put(record + CK_PAYLOAD_PACKING, packing, 2);
        ck_put(record + CK_PAYLOAD_PREFIX, prefixed ? (uint64_t)prefixes[i] : 0, 2);
    }
}

/* Zeros up to the alignment, and as many more as an area that packs too well needs to pass the reader. */
static void add_padding(struct ck_text *blob, const struct ck_area_index *area)
{
    size_t shipped = 0;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        shipped += artifact->shipped ? artifact->size : 0;
    const size_t least = shipped / CK_MAX_EXPANSION + 1;
    const size_t size = blob->size > least ? blob->size : least;
    const size_t padding =
        (size + CK_BLOB_ALIGNMENT - 1) / CK_BLOB_ALIGNMENT * CK_BLOB_ALIGNMENT - blob->size;
    memset(ck_extend(blob, padding), 0, padding);
}

static void put_digest(char *at, struct ck_digest digest)
{
    memcpy(at, digest.bytes, sizeof digest.bytes);
}

struct ck_packed ck_pack(struct ck_arena *arena, const struct ck_area_index *area,
                         const struct ck_bytes *images, enum ck_compression compression)
{
    const struct ck_bytes index = ck_area_encode(arena, area);
    struct ck_text blob = {.arena = arena};
    memcpy(ck_extend(&blob, CK_HEADER_SIZE), CK_MAGIC, CK_MAGIC_SIZE);
    ck_append(&blob, index.data, index.size);
    const size_t directory = blob.size;
    add_payloads(&blob, area, images, compression);
    add_padding(&blob, area);

    ck_put(blob.data + CK_HEADER_FORMAT, CK_FORMAT, 4);
    ck_put(blob.data + CK_HEADER_INDEX_SIZE, index.size, 4);
    ck_put(blob.data + CK_HEADER_LENGTH, blob.size, 8);
    put_digest(blob.data + CK_HEADER_AREA_DIGEST, ck_sha256(index.data, index.size));
    put_digest(blob.data + CK_HEADER_PACKING_CHECKSUM,
               ck_sha256(blob.data + directory, blob.size - directory));
    return (struct ck_packed){blob.data, blob.size};
}

struct ck_digest ck_seal(const char *table, const struct ck_packed *areas, size_t count)
{
    struct ck_hasher hasher = ck_hasher();
    for (size_t i = 0; i < count; i++)
        ck_hash_bytes(&hasher, areas[i].data + CK_HEADER_AREA_DIGEST, sizeof(struct ck_digest));
    const struct ck_digest digest = ck_hash_end(&hasher);

    for (size_t i = 0; i < count; i++) {
        char *header = areas[i].data;
        ck_put(header + CK_HEADER_POSITION, i, 4);
        ck_put(header + CK_HEADER_AREA_COUNT, count, 4);
        strncpy(header + CK_HEADER_TABLE_NAME, table, CK_MAX_NAME);
        put_digest(header + CK_HEADER_TABLE_DIGEST, digest);
        memcpy(header + CK_HEADER_CHECKSUM, ck_sha256(header, CK_HEADER_CHECKSUM).bytes,
               CK_HEADER_SIZE - CK_HEADER_CHECKSUM);
    }
    return digest;
}
