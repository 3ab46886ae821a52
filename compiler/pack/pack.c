#include "pack/pack.h"

#include "pack/format1_index.h"
#include "pack/outline.h"
#include "pack/zstd_pack.h"
#include "table/directory.h"
#include "table/format2.h"

#include <string.h>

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

struct ck_digest ck_area_digest(struct ck_arena *arena, const struct ck_area *area)
{
    struct ck_arena *scratch = ck_subarena(arena);
    const struct ck_bytes contents =
        area->format == CK_FORMAT_1 ? ck_format1_index(scratch, area) : ck_outline(scratch, area).bytes;
    const struct ck_digest digest = ck_sha256(contents.data, contents.size);
    ck_arena_free(scratch);
    return digest;
}

struct ck_packed_artifact ck_store_artifact(struct ck_bytes image)
{
    const struct ck_part part = {
        .packed_size = (uint32_t)image.size, .size = (uint32_t)image.size, .codec = CK_CODEC_STORED};
    return (struct ck_packed_artifact){.payload.parts = {part}, .parts = {ck_slice_of(image)}};
}

/* What follows the header, piece by piece. */
struct body {
    struct ck_text entries; /* of the directory */
    CK_LIST(struct ck_slice) parts;
    size_t parts_size;
    uint64_t cost; /* which CK_MAX_EXPANSION bounds */
};

static void add_piece(struct body *body, struct ck_slice piece)
{
    CK_PUSH(body->entries.owner, body->parts) = piece;
    body->parts_size += piece.size;
}

static void add_part(struct body *body, const struct ck_part *part, struct ck_slice packed)
{
    const size_t start = body->parts_size;
    if (part->codec == CK_CODEC_ZSTD || part->codec == CK_CODEC_LZMA) {
        const struct ck_digest checksum = ck_sha256(packed.bytes, packed.size);
        add_piece(body, (struct ck_slice){
                            (uint8_t *)ck_copy(body->entries.owner, checksum.bytes, CK_PART_CHECKSUM_SIZE),
                            CK_PART_CHECKSUM_SIZE});
    }
    add_piece(body, packed);
    const int flags = part->uses_prefix * CK_PACKING_PREFIX + part->from_partner * CK_PACKING_PARTNER +
                      (part->edits_size > 0) * CK_PACKING_EDITS;
    ck_encode_number(&body->entries, (uint32_t)part->codec * CK_PACKING_CODEC + (uint32_t)flags);
    ck_encode_number(&body->entries, (uint32_t)(body->parts_size - start));
    if (part->edits_size > 0)
        ck_encode_number(&body->entries, part->edits_size);
}

/* zstd packs it in every mode but "none", so listing a table's kernels never needs liblzma. */
static void add_index(struct body *body, struct ck_bytes index, enum ck_compression compression)
{
    struct ck_part part = {.codec = CK_CODEC_STORED};
    struct ck_slice packed = ck_slice_of(index);
    if (compression != CK_COMPRESS_NONE) {
        const enum ck_zstd_level level = compression == CK_COMPRESS_FAST ? CK_ZSTD_FAST : CK_ZSTD_BEST;
        part.codec = CK_CODEC_ZSTD;
        packed = ck_zstd_pack(body->entries.owner, packed, (struct ck_slice){0}, level);
    }
    add_part(body, &part, packed);
    body->cost += (uint64_t)index.size * CK_INDEX_COST;
}

static bool uses_own_prefix(const struct ck_part *part)
{
    return part->uses_prefix && !part->from_partner;
}

static void add_artifact(struct body *body, const struct ck_packed_artifact *artifact)
{
    const struct ck_payload *payload = &artifact->payload;
    const struct ck_part *main_part = &payload->parts[CK_PART_MAIN];
    const struct ck_part *code = &payload->parts[CK_PART_CODE];
    ck_encode_number(&body->entries,
                     uses_own_prefix(main_part) || uses_own_prefix(code) ? payload->prefix : 0);
    ck_encode_number(&body->entries, payload->transform);
    if (payload->transform != CK_TRANSFORM_NONE)
        ck_encode_number(&body->entries, main_part->size);
    add_part(body, main_part, artifact->parts[CK_PART_MAIN]);
    if (payload->transform >= CK_TRANSFORM_REORDERED_CUBIN) {
        ck_encode_number(&body->entries, payload->code_offset);
        ck_encode_number(&body->entries, code->size);
        add_part(body, code, artifact->parts[CK_PART_CODE]);
    }
}

/* Returns the work that a reader will count for the area, or 0 if no part needs the partner. */
static uint64_t add_partner(struct body *body, const struct ck_area *area,
                            const struct ck_packed_artifact *artifacts, const struct ck_area *partner)
{
    const size_t count = area->artifacts.count;
    struct ck_payload *payloads = ck_alloc(body->entries.owner, count, sizeof *payloads);
    bool is_needed = false;
    for (size_t i = 0; partner && i < count; i++) {
        if (!area->artifacts.items[i].shipped)
            continue;
        payloads[i] = artifacts[i].payload;
        for (size_t role = 0; role < CK_PARTS; role++) {
            payloads[i].parts[role].packed_size += CK_PART_CHECKSUM_SIZE;
            is_needed |= payloads[i].parts[role].from_partner;
        }
    }
    ck_encode_number(&body->entries, is_needed ? partner->position + 1 : 0);
    if (!is_needed)
        return 0;
    ck_put(ck_extend(&body->entries, sizeof(uint64_t)), partner->blob->packing_checksum, sizeof(uint64_t));
    return ck_unpacking_work(&(struct ck_blob){.payloads = payloads, .partner = partner->blob}, count);
}

/* With zeros up to the alignment, and as many more as an area that packs too well needs to pass the reader.
 */
static size_t padded_size(size_t size, uint64_t cost, uint64_t work)
{
    const uint64_t limits[] = {cost / CK_MAX_EXPANSION + 1, work / CK_MAX_WORK + 1};
    for (size_t i = 0; i < CK_COUNT(limits); i++)
        size = size > limits[i] ? size : (size_t)limits[i];
    return (size + CK_BLOB_ALIGNMENT - 1) / CK_BLOB_ALIGNMENT * CK_BLOB_ALIGNMENT;
}

static char *put_slice(char *at, struct ck_slice slice)
{
    if (slice.size > 0)
        memcpy(at, slice.bytes, slice.size);
    return at + slice.size;
}

static void put_digest(char *at, struct ck_digest digest)
{
    memcpy(at, digest.bytes, sizeof digest.bytes);
}

static void put_body(char *directory, const struct body *body)
{
    const struct ck_slice entries = ck_text_slice(&body->entries);
    ck_put(directory, entries.size, CK_DIRECTORY_CHECKSUM);
    memcpy(directory + CK_DIRECTORY_CHECKSUM, ck_sha256(entries.bytes, entries.size).bytes,
           CK_DIRECTORY_START - CK_DIRECTORY_CHECKSUM);
    char *end = put_slice(directory + CK_DIRECTORY_START, entries);
    CK_EACH (const struct ck_slice, part, body->parts)
        end = put_slice(end, *part);
}

struct ck_packed ck_write_blob(struct ck_arena *arena, const struct ck_area *area,
                               const struct ck_packed_artifact *artifacts, enum ck_compression compression)
{
    return ck_write_blob_against(arena, area, artifacts, compression, NULL);
}

struct ck_packed ck_write_blob_against(struct ck_arena *arena, const struct ck_area *area,
                                       const struct ck_packed_artifact *artifacts,
                                       enum ck_compression compression, const struct ck_area *partner)
{
    const struct ck_outline outline = ck_outline(arena, area);
    struct body body = {.entries = ck_text(arena)};
    const uint64_t work = add_partner(&body, area, artifacts, partner);
    add_index(&body, outline.index, compression);
    for (size_t i = 0; i < area->artifacts.count; i++) {
        if (!area->artifacts.items[i].shipped)
            continue;
        add_artifact(&body, &artifacts[i]);
        body.cost += area->artifacts.items[i].size;
    }

    const size_t directory = CK_HEADER_SIZE + outline.bytes.size;
    const size_t size =
        padded_size(directory + CK_DIRECTORY_START + body.entries.size + body.parts_size, body.cost, work);
    char *blob = ck_alloc(arena, size + 1, 1);
    put_slice(blob, (struct ck_slice){(const uint8_t *)CK_MAGIC, CK_MAGIC_SIZE});
    put_slice(blob + CK_HEADER_SIZE, ck_slice_of(outline.bytes));
    put_body(blob + directory, &body);
    ck_put(blob + CK_HEADER_FORMAT, CK_FORMAT_3, 4);
    ck_put(blob + CK_HEADER_CONTENTS_SIZE, outline.bytes.size, 4);
    ck_put(blob + CK_HEADER_LENGTH, size, 8);
    put_digest(blob + CK_HEADER_AREA_DIGEST, ck_sha256(outline.bytes.data, outline.bytes.size));
    put_digest(blob + CK_HEADER_PACKING_CHECKSUM, ck_sha256(blob + directory, size - directory));
    return (struct ck_packed){blob, size};
}

size_t ck_head_size(const struct ck_area *area)
{
    const struct ck_part *index = &area->blob->index.part;
    return (size_t)index->offset + index->packed_size;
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
