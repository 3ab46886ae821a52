#include "table/header.h"

#include "table/table.h"

#include <stdlib.h>
#include <string.h>

/* What the area points into. */
struct storage {
    struct ck_blob blob;
    char table[CK_MAX_NAME + 1];
    uint8_t contents[];
};

const char ck_fault_no_memory[] = "no memory for an area's index";
const char ck_fault_later_format[] = "it holds something that this cukiln does not know: use a later cukiln";

bool ck_header_valid(const uint8_t *header)
{
    const struct ck_digest checksum = ck_sha256(header, CK_HEADER_CHECKSUM);
    return memcmp(header, CK_MAGIC, CK_MAGIC_SIZE) == 0 &&
           memcmp(header + CK_HEADER_CHECKSUM, checksum.bytes, CK_HEADER_SIZE - CK_HEADER_CHECKSUM) == 0;
}

const char *ck_read_header(const uint8_t *header, struct ck_source source, struct ck_area *area)
{
    const uint32_t area_count = ck_get32(header + CK_HEADER_AREA_COUNT);
    const uint64_t length = ck_get64(header + CK_HEADER_LENGTH);
    const uint32_t size = ck_get32(header + CK_HEADER_CONTENTS_SIZE);
    area->format = ck_get32(header + CK_HEADER_FORMAT);
    area->position = ck_get32(header + CK_HEADER_POSITION);
    area->digest = ck_digest_at(header + CK_HEADER_AREA_DIGEST);
    if (area_count > CK_MAX_AREAS || area->position >= area_count)
        return "its place among the areas is out of range";
    if (length > source.size || length < CK_HEADER_SIZE)
        return "it is cut short";
    if (size > length - CK_HEADER_SIZE)
        return "its index does not match its digest";

    struct storage *storage = calloc(1, sizeof *storage + size);
    if (!storage)
        return ck_fault_no_memory;
    struct ck_blob *blob = &storage->blob;
    blob->source = source;
    blob->source.size = length;
    blob->area_count = area_count;
    blob->table_digest = ck_digest_at(header + CK_HEADER_TABLE_DIGEST);
    blob->packing_checksum = ck_get64(header + CK_HEADER_PACKING_CHECKSUM);
    blob->contents = (struct ck_slice){storage->contents, size};
    area->blob = blob;
    area->table = memcpy(storage->table, header + CK_HEADER_TABLE_NAME, sizeof storage->table);
    if (!ck_source_read(&blob->source, CK_HEADER_SIZE, storage->contents, size) ||
        !ck_digest_equal(ck_sha256(storage->contents, size), area->digest))
        return "its index does not match its digest";
    return NULL;
}

static void decode_artifact(const uint8_t *record, struct ck_artifact *artifact)
{
    artifact->tier = (cukiln_tier){ck_get16(record + CK_ARTIFACT_TIER), record[CK_ARTIFACT_SUFFIX]};
    artifact->sm = ck_get32(record + CK_ARTIFACT_SM);
    artifact->kind = artifact->sm ? CUKILN_KIND_CUBIN : CUKILN_KIND_PTX;
    artifact->min_driver = ck_get32(record + CK_ARTIFACT_MIN_DRIVER);
    artifact->size = ck_get32(record + CK_ARTIFACT_BYTES);
    artifact->needs_device_runtime = record[CK_ARTIFACT_SHIPPED] == CK_WITHHELD_FOR_DEVICE_RUNTIME;
    artifact->shipped = record[CK_ARTIFACT_SHIPPED] != CK_WITHHELD && !artifact->needs_device_runtime;
    artifact->sha256 = ck_digest_at(record + CK_ARTIFACT_SHA256);
}

/* In one block, with the most aligned first. No area has more tiers than artifacts. */
static bool allocate_lists(struct ck_area *area, size_t count)
{
    struct ck_payload *payloads =
        calloc(count, sizeof(struct ck_payload) + sizeof(struct ck_artifact) + sizeof(cukiln_tier));
    if (!payloads)
        return false;
    area->blob->payloads = payloads;
    area->artifacts.items = (struct ck_artifact *)(payloads + count);
    area->artifacts.count = count;
    area->tiers.items = (cukiln_tier *)(area->artifacts.items + count);
    return true;
}

const char *ck_read_artifacts(struct ck_area *area, const uint8_t *records, size_t count, uint64_t other_cost)
{
    if (count == 0 || count > CK_MAX_ARTIFACTS)
        return "its number of artifacts or kernels is past the limit";
    if (!allocate_lists(area, count))
        return ck_fault_no_memory;
    const struct ck_artifact none = {0};
    const struct ck_artifact *previous = &none;
    uint64_t cost = other_cost;
    for (size_t i = 0; i < count; i++) {
        struct ck_artifact *artifact = &area->artifacts.items[i];
        decode_artifact(records + i * CK_ARTIFACT_SIZE, artifact);
        if (!ck_artifact_valid(artifact) || ck_artifact_compare(previous, artifact) >= 0)
            return "its artifacts are out of order";
        const bool starts_tier = ck_tier_compare(artifact->tier, previous->tier) != 0;
        if (starts_tier)
            area->tiers.items[area->tiers.count++] = artifact->tier;
        const bool lacks_ptx = starts_tier && area->format == CK_FORMAT_1;
        if (artifact->kind == CUKILN_KIND_CUBIN &&
            (lacks_ptx || !artifact->shipped || !ck_tier_runs_on(artifact->tier, artifact->sm)))
            return "a cubin does not belong to its tier";
        cost += artifact->shipped ? artifact->size : 0;
        if (artifact->size > CK_MAX_ARTIFACT_SIZE || cost > area->blob->source.size * CK_MAX_EXPANSION)
            return "it claims artifacts larger than the limit";
        previous = artifact;
    }
    return area->tiers.count > CK_MAX_TIERS ? "its number of tiers is past the limit" : NULL;
}

static const char *check_chain(const struct ck_area *area, size_t index, size_t role)
{
    const struct ck_payload *payloads = area->blob->payloads;
    for (uint32_t depth = 1; payloads[index].parts[role].uses_prefix; depth++) {
        const struct ck_part *part = &payloads[index].parts[role];
        if (part->from_partner)
            break;
        index = payloads[index].prefix;
        if (depth > CK_MAX_PREFIX_DEPTH)
            return "its prefixes are nested past the limit";
        if (index >= area->artifacts.count || !area->artifacts.items[index].shipped ||
            (part->codec == CK_CODEC_SAME && part->size != payloads[index].parts[role].size))
            return "a prefix is not an artifact that could be one";
    }
    return NULL;
}

const char *ck_check_prefixes(const struct ck_area *area)
{
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < area->artifacts.count * CK_PARTS; i++)
        fault = check_chain(area, i / CK_PARTS, i % CK_PARTS);
    return fault;
}
