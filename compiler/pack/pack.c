#include "pack/pack.h"

#include "table/format1.h"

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
    if (!ck_artifact_valid(artifact))
        return ck_error("%s is not an artifact that a table can hold", ck_artifact_label(artifact).text);
    if (bytes.size > CK_MAX_ARTIFACT_SIZE)
        return ck_error("%s is larger than the limit of %d MB: split the area",
                        ck_artifact_label(artifact).text, CK_MAX_ARTIFACT_SIZE >> 20);
    artifact->size = (uint32_t)bytes.size;
    artifact->sha256 = ck_sha256(bytes.data, bytes.size);
    return true;
}

static void encode_artifact(char *record, const struct ck_artifact *artifact)
{
    ck_put(record + CK_ARTIFACT_TIER, artifact->tier.number, 2);
    ck_put(record + CK_ARTIFACT_SUFFIX, artifact->tier.suffix, 1);
    ck_put(record + CK_ARTIFACT_SHIPPED, artifact->shipped, 1);
    ck_put(record + CK_ARTIFACT_SM, artifact->sm, 4);
    ck_put(record + CK_ARTIFACT_MIN_DRIVER, artifact->min_driver, 4);
    ck_put(record + CK_ARTIFACT_BYTES, artifact->size, 4);
    memcpy(record + CK_ARTIFACT_SHA256, artifact->sha256.bytes, sizeof artifact->sha256.bytes);
}

static void encode_kernel(char *record, const struct ck_kernel *kernel, struct ck_text *parameters,
                          struct ck_text *strings)
{
    ck_put(record + CK_KERNEL_TIERS, kernel->tiers, 8);
    ck_put(record + CK_KERNEL_STRINGS, strings->size, 4);
    ck_put(record + CK_KERNEL_FIRST_PARAMETER, parameters->size / CK_PARAMETER_SIZE, 4);
    ck_put(record + CK_KERNEL_PARAMETER_COUNT, kernel->layout.count, 4);
    CK_EACH (const struct ck_parameter, parameter, kernel->layout) {
        char *at = ck_extend(parameters, CK_PARAMETER_SIZE);
        ck_put(at + CK_PARAMETER_OFFSET, parameter->offset, 2);
        ck_put(at + CK_PARAMETER_BYTES, parameter->size, 2);
    }
    const char *fields[] = {kernel->name, strcmp(kernel->name, kernel->symbol) == 0 ? "" : kernel->symbol,
                            kernel->signature};
    for (size_t i = 0; i < CK_COUNT(fields); i++)
        ck_append(strings, fields[i], strlen(fields[i]) + 1);
}

static struct ck_bytes encode_index(struct ck_arena *arena, const struct ck_area *area)
{
    struct ck_text index = ck_text(arena);
    struct ck_text parameters = ck_text(arena);
    struct ck_text strings = ck_text(arena);
    ck_extend(&index, CK_INDEX_RECORDS);
    ck_append(&strings, area->name, strlen(area->name) + 1);
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        encode_artifact(ck_extend(&index, CK_ARTIFACT_SIZE), artifact);
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        encode_kernel(ck_extend(&index, CK_KERNEL_SIZE), kernel, &parameters, &strings);
    ck_append(&index, parameters.data, parameters.size);
    ck_append(&index, strings.data, strings.size);

    ck_put(index.data + CK_INDEX_ARTIFACT_COUNT, area->artifacts.count, 4);
    ck_put(index.data + CK_INDEX_KERNEL_COUNT, area->kernels.count, 4);
    ck_put(index.data + CK_INDEX_PARAMETER_COUNT, parameters.size / CK_PARAMETER_SIZE, 4);
    ck_put(index.data + CK_INDEX_STRINGS_SIZE, strings.size, 4);
    return ck_text_bytes(&index);
}

struct ck_digest ck_area_digest(struct ck_arena *arena, const struct ck_area *area)
{
    const struct ck_bytes index = encode_index(arena, area);
    return ck_sha256(index.data, index.size);
}

void ck_hash_packer(struct ck_hasher *hasher, enum ck_compression compression)
{
    const unsigned settings[] = {CK_FORMAT_1, compression, ZSTD_versionNumber()};
    ck_hash_bytes(hasher, settings, sizeof settings);
}

/* How alike an earlier artifact is likely to be; 0 for not at all. Machine code changes most between majors,
 * and Tegra's differs from that of its neighbours. */
static uint32_t similarity(const struct ck_artifact *earlier, const struct ck_artifact *artifact)
{
    if (!earlier->shipped || earlier->kind != artifact->kind)
        return 0;
    if (earlier->sm == artifact->sm)
        return 4 * CK_TARGET_MAX;
    if (ck_sm_is_tegra(earlier->sm) || earlier->sm > artifact->sm)
        return 1;
    if (earlier->sm / 10 == artifact->sm / 10)
        return 2 * CK_TARGET_MAX + earlier->sm;
    return earlier->sm / 10 * 10 + 9 - earlier->sm % 10; /* the first SM of the nearest major */
}

/* Gives each artifact the most similar earlier one as its prefix. It works from the last back, and gives no
 * prefix to one that already has DEEPEST_PREFIX artifacts chained on it. */
static int *choose_prefixes(struct ck_arena *arena, const struct ck_area *area)
{
    const struct ck_artifact *artifacts = area->artifacts.items;
    const int count = (int)area->artifacts.count;
    int *prefixes = ck_alloc(arena, area->artifacts.count, sizeof *prefixes);
    int *heights = ck_alloc(arena, area->artifacts.count, sizeof *heights);
    for (int i = count - 1; i >= 0; i--) {
        prefixes[i] = NO_PREFIX;
        uint32_t best = 1;
        for (int j = 0; j < i && artifacts[i].shipped && heights[i] < DEEPEST_PREFIX; j++) {
            if (similarity(&artifacts[j], &artifacts[i]) >= best) {
                best = similarity(&artifacts[j], &artifacts[i]);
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
        ck_exhausted(blob->owner);
    blob->size -= bound - size;
}

static void add_payloads(struct ck_text *blob, const struct ck_area *area, const struct ck_bytes *images,
                         enum ck_compression compression)
{
    const int *prefixes = choose_prefixes(blob->owner, area);
    ZSTD_CCtx *zstd = ck_own(blob->owner, ZSTD_createCCtx(), free_compressor);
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
static void add_padding(struct ck_text *blob, const struct ck_area *area)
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

struct ck_packed ck_pack(struct ck_arena *arena, const struct ck_area *area, const struct ck_bytes *images,
                         enum ck_compression compression)
{
    const struct ck_bytes index = encode_index(arena, area);
    struct ck_text blob = ck_text(arena);
    memcpy(ck_extend(&blob, CK_HEADER_SIZE), CK_MAGIC, CK_MAGIC_SIZE);
    ck_append(&blob, index.data, index.size);
    const size_t directory = blob.size;
    add_payloads(&blob, area, images, compression);
    add_padding(&blob, area);

    ck_put(blob.data + CK_HEADER_FORMAT, CK_FORMAT_1, 4);
    ck_put(blob.data + CK_HEADER_INDEX_SIZE, index.size, 4);
    ck_put(blob.data + CK_HEADER_LENGTH, blob.size, 8);
    put_digest(blob.data + CK_HEADER_AREA_DIGEST, ck_sha256(index.data, index.size));
    put_digest(blob.data + CK_HEADER_PACKING_CHECKSUM,
               ck_sha256(blob.data + directory, blob.size - directory));
    return (struct ck_packed){blob.data, blob.size};
}

bool ck_seal(struct ck_arena *arena, const char *name, const struct ck_packed *blobs, size_t count,
             struct ck_table *table)
{
    struct ck_area *areas = ck_alloc(arena, count, sizeof *areas);
    for (size_t i = 0; i < count; i++)
        areas[i].digest = ck_digest_at((const uint8_t *)blobs[i].data + CK_HEADER_AREA_DIGEST);
    *table = (struct ck_table){.name = name, .areas = {areas, count, count}};
    table->digest = ck_table_digest(table);

    for (size_t i = 0; i < count; i++) {
        char *header = blobs[i].data;
        ck_put(header + CK_HEADER_POSITION, i, 4);
        ck_put(header + CK_HEADER_AREA_COUNT, count, 4);
        strncpy(header + CK_HEADER_TABLE_NAME, name, CK_MAX_NAME);
        put_digest(header + CK_HEADER_TABLE_DIGEST, table->digest);
        memcpy(header + CK_HEADER_CHECKSUM, ck_sha256(header, CK_HEADER_CHECKSUM).bytes,
               CK_HEADER_SIZE - CK_HEADER_CHECKSUM);
        if (ck_area_read_in(arena, blobs[i].data, blobs[i].size, &areas[i]) != CUKILN_OK)
            return false;
    }
    return true;
}
