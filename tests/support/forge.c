#include "support/forge.h"

#include "pack/blobs.h"
#include "table/directory.h"
#include "table/reader.h"

#include <string.h>

size_t directory_offset(struct ck_packed blob)
{
    return CK_HEADER_SIZE + (size_t)ck_get32((const uint8_t *)blob.data + CK_HEADER_CONTENTS_SIZE);
}

static void put_hash(char *at, size_t size, const char *start, const char *end)
{
    memcpy(at, ck_sha256(start, (size_t)(end - start)).bytes, size);
}

static void mend_header(struct ck_packed blob)
{
    const size_t digest_size = sizeof(struct ck_digest);
    const size_t directory = directory_offset(blob);
    const uint64_t length = ck_get64((const uint8_t *)blob.data + CK_HEADER_LENGTH);
    if (directory <= blob.size)
        put_hash(blob.data + CK_HEADER_AREA_DIGEST, digest_size, blob.data + CK_HEADER_SIZE,
                 blob.data + directory);
    if (directory <= length && length <= blob.size)
        put_hash(blob.data + CK_HEADER_PACKING_CHECKSUM, digest_size, blob.data + directory,
                 blob.data + length);
    put_hash(blob.data + CK_HEADER_CHECKSUM, CK_HEADER_SIZE - CK_HEADER_CHECKSUM, blob.data,
             blob.data + CK_HEADER_CHECKSUM);
}

static void mend_directory(struct ck_packed blob)
{
    const size_t entries = directory_offset(blob) + CK_DIRECTORY_START;
    if (entries > blob.size)
        return;
    char *directory = blob.data + directory_offset(blob);
    const size_t size = ck_get32((const uint8_t *)directory);
    if (size <= blob.size - entries)
        put_hash(directory + CK_DIRECTORY_CHECKSUM, CK_DIRECTORY_START - CK_DIRECTORY_CHECKSUM,
                 blob.data + entries, blob.data + entries + size);
}

static void mend_part(struct ck_packed blob, const struct ck_part *part)
{
    char *start = blob.data + part->offset;
    if (part->has_checksum)
        put_hash(start, CK_PART_CHECKSUM_SIZE, start + CK_PART_CHECKSUM_SIZE, start + part->packed_size);
}

static void mend_parts(struct ck_packed blob)
{
    struct ck_area area;
    if (ck_area_open(ck_source_in_memory(blob.data, blob.size), &area) != CUKILN_OK)
        return;
    const struct ck_index *index = &area.blob->index;
    const char *start = blob.data + index->part.offset;
    mend_part(blob, &index->part);
    for (size_t i = 0; i < area.artifacts.count * CK_PARTS; i++)
        mend_part(blob, &area.blob->payloads[i / CK_PARTS].parts[i % CK_PARTS]);
    if (index->part.codec == CK_CODEC_STORED)
        put_hash(blob.data + CK_HEADER_SIZE + (index->sha256 - area.blob->contents.bytes),
                 sizeof(struct ck_digest), start, start + index->part.packed_size);
    ck_area_free(&area);
}

void mend_hashes(struct ck_packed blob)
{
    if (blob.size < CK_HEADER_SIZE)
        return;
    if (ck_get32((const uint8_t *)blob.data + CK_HEADER_FORMAT) >= CK_FORMAT_2) {
        mend_directory(blob);
        mend_header(blob);
        mend_parts(blob);
    }
    mend_header(blob);
}

struct ck_packed forge(struct ck_arena *arena, struct ck_packed blob, size_t offset, uint64_t value,
                       size_t size)
{
    const struct ck_packed copy = {ck_copy(arena, blob.data, blob.size), blob.size};
    ck_put(copy.data + offset, value, size);
    mend_hashes(copy);
    return copy;
}

bool passes_audit(struct ck_packed blob)
{
    struct ck_arena scratch = {0};
    struct ck_area area;
    bool passes =
        ck_area_read_in(&scratch, blob.data, blob.size, &area) == CUKILN_OK && ck_blob_check_packing(&area);
    for (size_t i = 0; passes && i < area.artifacts.count; i++) {
        const struct ck_artifact *artifact = &area.artifacts.items[i];
        passes = !artifact->shipped || ck_unpack_in(&scratch, &area, artifact, &(struct ck_bytes){0});
    }
    ck_arena_free(&scratch);
    return passes;
}
