#include "pack/blobs.h"

#include <cukiln/lzma.h>

#include "table/format1.h"
#include "table/reader.h"

#include <stdlib.h>
#include <string.h>

bool ck_blob_has_magic(cukiln_blob file)
{
    return file.size >= CK_MAGIC_SIZE && memcmp(file.bytes, CK_MAGIC, CK_MAGIC_SIZE) == 0;
}

/* A magic with a wrong checksum is usually a stray copy, such as the loader's own. It was a header if the
 * rest still has a header's shape. */
static bool looks_like_header(const uint8_t *at, size_t available)
{
    const uint64_t length = ck_get64(at + CK_HEADER_LENGTH);
    const uint32_t format = ck_get32(at + CK_HEADER_FORMAT);
    const int signs = (format >= CK_FORMAT_1 && format <= CK_FORMAT_3) +
                      (length <= available && length > ck_get32(at + CK_HEADER_CONTENTS_SIZE) &&
                       length % CK_BLOB_ALIGNMENT == 0) +
                      (ck_get32(at + CK_HEADER_POSITION) < ck_get32(at + CK_HEADER_AREA_COUNT) &&
                       ck_get32(at + CK_HEADER_AREA_COUNT) <= CK_MAX_AREAS);
    return signs >= 2;
}

bool ck_blob_find(cukiln_blob file, size_t *offset, size_t *next)
{
    const uint8_t *start = file.bytes;
    for (;; *offset += CK_MAGIC_SIZE) {
        const uint8_t *at = memmem(start + *offset, file.size - *offset, CK_MAGIC, CK_MAGIC_SIZE);
        *offset = at ? (size_t)(at - start) : file.size;
        const size_t available = file.size - *offset;
        if (available < CK_HEADER_SIZE)
            return false;
        /* Going on after the whole blob means that no byte is hashed twice, whatever the file claims. */
        const bool valid = ck_header_valid(at);
        const uint64_t length = ck_get64(at + CK_HEADER_LENGTH);
        const bool whole = valid && length >= CK_HEADER_SIZE && length <= available;
        *next = *offset + (whole ? length : CK_MAGIC_SIZE);
        if (valid || looks_like_header(at, available))
            return true;
    }
}

/* What an area asks of its partner. */
struct partner_key {
    struct ck_digest table_digest;
    uint64_t position;
    uint64_t packing_checksum;
    const struct ck_area *area;
};

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct partner_key, area));
}

void ck_blobs_set_partners(struct ck_arena *arena, const struct ck_area *areas, size_t count)
{
    struct partner_key *keys = ck_alloc(arena, count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = (struct partner_key){areas[i].blob->table_digest, areas[i].position,
                                       areas[i].blob->packing_checksum, &areas[i]};
    ck_sort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++) {
        const struct ck_blob *blob = areas[i].blob;
        const struct partner_key wanted = {blob->table_digest, blob->partner_position, blob->partner_checksum,
                                           NULL};
        const struct partner_key *found =
            blob->has_partner ? bsearch(&wanted, keys, count, sizeof *keys, compare_keys) : NULL;
        if (found)
            ck_area_set_partner(&areas[i], found->area);
    }
}

static void free_memory(void *memory)
{
    ck_memory_free(memory);
}

bool ck_unpack_in(struct ck_arena *arena, const struct ck_area *area, const struct ck_artifact *artifact,
                  struct ck_bytes *bytes)
{
    struct ck_memory *image = ck_own(arena, ck_alloc(arena, 1, sizeof *image), free_memory);
    area->blob->lzma = cukiln_lzma_unpack;
    if (area->blob->partner)
        area->blob->partner->lzma = cukiln_lzma_unpack;
    if (ck_unpack(area, artifact, image) != CUKILN_OK)
        return false;
    *bytes = (struct ck_bytes){(const char *)image->bytes, artifact->size};
    return true;
}

struct ck_digest ck_blob_fingerprint(const struct ck_area *area)
{
    return ck_sha256(area->blob->source.bytes, CK_HEADER_SIZE); /* the header has checksums of all the rest */
}

static bool all_zero(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at == 0)
        at++;
    return at == end;
}

/* Format 1 gives each payload an offset, and has fields that may go unused. */
static bool format1_hides_nothing(const struct ck_area *area, const uint8_t *directory, const uint8_t *end)
{
    const uint8_t *start = area->blob->source.bytes;
    const uint8_t *at = directory + area->artifacts.count * CK_PAYLOAD_SIZE;
    bool clean = true;
    for (size_t i = 0; i < area->artifacts.count; i++) {
        const uint8_t *record = directory + i * CK_PAYLOAD_SIZE;
        const struct ck_payload *payload = &area->blob->payloads[i];
        const struct ck_part *part = &payload->parts[CK_PART_MAIN];
        if (area->artifacts.items[i].shipped) {
            clean &= (part->uses_prefix || payload->prefix == 0) && all_zero(at, start + part->offset);
            at = start + part->offset + part->packed_size;
        } else {
            clean &= all_zero(record, record + CK_PAYLOAD_SIZE);
        }
    }
    return clean && all_zero(at, end);
}

/* In later formats the parts follow each other with no gap. */
static bool format2_hides_nothing(const struct ck_area *area, const uint8_t *end)
{
    const struct ck_blob *blob = area->blob;
    uint64_t used = blob->index.part.offset + blob->index.part.packed_size;
    for (size_t i = 0; i < area->artifacts.count; i++)
        for (size_t role = 0; role < CK_PARTS; role++)
            used += blob->payloads[i].parts[role].packed_size;
    return all_zero(blob->source.bytes + used, end);
}

bool ck_blob_check_packing(const struct ck_area *area)
{
    const uint8_t *start = area->blob->source.bytes;
    const uint8_t *end = start + area->blob->source.size;
    const uint8_t *directory = start + CK_HEADER_SIZE + area->blob->contents.size;
    const bool clean = area->format == CK_FORMAT_1 ? format1_hides_nothing(area, directory, end)
                                                   : format2_hides_nothing(area, end);
    if (!clean ||
        !all_zero(start + CK_HEADER_TABLE_NAME + strlen(area->table), start + CK_HEADER_TABLE_DIGEST))
        return ck_error("it has bytes hidden between its payloads, where only zeros belong");
    return ck_digest_equal(ck_sha256(directory, (size_t)(end - directory)),
                           ck_digest_at(start + CK_HEADER_PACKING_CHECKSUM)) ||
           ck_error("its packed bytes do not match their checksum");
}
