#include "table/reader.h"

#include "table/name.h"

#include <stdlib.h>
#include <string.h>

bool ck_blob_starts_at(const uint8_t *bytes, size_t available)
{
    return available >= CK_HEADER_SIZE && memcmp(bytes, CK_MAGIC, CK_MAGIC_SIZE) == 0 &&
           memcmp(ck_sha256(bytes, CK_HEADER_CHECKSUM).bytes, bytes + CK_HEADER_CHECKSUM,
                  CK_HEADER_SIZE - CK_HEADER_CHECKSUM) == 0;
}

struct ck_artifact ck_blob_artifact(const struct ck_blob *blob, uint32_t index)
{
    const uint8_t *record = blob->artifacts + (size_t)index * CK_ARTIFACT_SIZE;
    return (struct ck_artifact){
        .tier = {ck_get16(record + CK_ARTIFACT_TIER), record[CK_ARTIFACT_SUFFIX]},
        .sm = ck_get32(record + CK_ARTIFACT_SM),
        .min_driver = ck_get32(record + CK_ARTIFACT_MIN_DRIVER),
        .size = ck_get32(record + CK_ARTIFACT_BYTES),
        .shipped = record[CK_ARTIFACT_SHIPPED] != 0,
        .sha256 = ck_digest_at(record + CK_ARTIFACT_SHA256),
    };
}

struct ck_blob_kernel ck_blob_kernel(const struct ck_blob *blob, uint32_t index)
{
    const uint8_t *record = blob->kernels + (size_t)index * CK_KERNEL_SIZE;
    const char *name = blob->strings + ck_get32(record + CK_KERNEL_STRINGS);
    const char *symbol = name + strlen(name) + 1;
    return (struct ck_blob_kernel){
        .name = name,
        .symbol = *symbol ? symbol : name,
        .signature = symbol + strlen(symbol) + 1,
        .tiers = ck_get64(record + CK_KERNEL_TIERS),
        .parameters =
            blob->parameters + (size_t)ck_get32(record + CK_KERNEL_FIRST_PARAMETER) * CK_PARAMETER_SIZE,
        .parameter_count = ck_get32(record + CK_KERNEL_PARAMETER_COUNT),
    };
}

struct ck_payload ck_blob_payload(const struct ck_blob *blob, uint32_t index)
{
    const uint8_t *record = blob->directory + (size_t)index * CK_PAYLOAD_SIZE;
    return (struct ck_payload){
        .offset = ck_get64(record + CK_PAYLOAD_OFFSET),
        .size = ck_get32(record + CK_PAYLOAD_BYTES),
        .packing = (enum ck_packing)ck_get16(record + CK_PAYLOAD_PACKING),
        .prefix = ck_get16(record + CK_PAYLOAD_PREFIX),
    };
}

/* Each step of the reader below returns what is wrong, or NULL. */

static const char *read_header(struct ck_blob *blob, size_t available)
{
    const uint8_t *header = blob->bytes;
    const char *table = (const char *)header + CK_HEADER_TABLE_NAME;
    if (table[CK_MAX_NAME] != '\0' || !ck_name_valid(table))
        return "the table's name is not an identifier";
    blob->table = table;
    blob->position = ck_get32(header + CK_HEADER_POSITION);
    blob->area_count = ck_get32(header + CK_HEADER_AREA_COUNT);
    blob->table_digest = ck_digest_at(header + CK_HEADER_TABLE_DIGEST);
    blob->digest = ck_digest_at(header + CK_HEADER_AREA_DIGEST);
    if (blob->area_count > CK_MAX_AREAS || blob->position >= blob->area_count)
        return "its place among the areas is out of range";

    const uint64_t length = ck_get64(header + CK_HEADER_LENGTH);
    if (length > available || length < CK_HEADER_SIZE + CK_INDEX_RECORDS)
        return "it is cut short";
    blob->size = (size_t)length;
    return NULL;
}

static const char *read_index(struct ck_blob *blob)
{
    const uint8_t *index = blob->bytes + CK_HEADER_SIZE;
    const uint32_t size = ck_get32(blob->bytes + CK_HEADER_INDEX_SIZE);
    if (size > blob->size - CK_HEADER_SIZE || !ck_digest_equal(ck_sha256(index, size), blob->digest))
        return "its index does not match its digest";

    blob->artifact_count = ck_get32(index + CK_INDEX_ARTIFACT_COUNT);
    blob->kernel_count = ck_get32(index + CK_INDEX_KERNEL_COUNT);
    blob->parameter_count = ck_get32(index + CK_INDEX_PARAMETER_COUNT);
    blob->strings_size = ck_get32(index + CK_INDEX_STRINGS_SIZE);
    if (blob->artifact_count == 0 || blob->artifact_count > CK_MAX_ARTIFACTS ||
        blob->kernel_count > CK_MAX_KERNELS)
        return "its number of artifacts or kernels is past the limit";

    const uint64_t kernels = CK_INDEX_RECORDS + (uint64_t)blob->artifact_count * CK_ARTIFACT_SIZE;
    const uint64_t parameters = kernels + (uint64_t)blob->kernel_count * CK_KERNEL_SIZE;
    const uint64_t strings = parameters + (uint64_t)blob->parameter_count * CK_PARAMETER_SIZE;
    const uint64_t directory_end = size + (uint64_t)blob->artifact_count * CK_PAYLOAD_SIZE;
    if (strings + blob->strings_size != size || directory_end > blob->size - CK_HEADER_SIZE)
        return "its parts do not add up to its size";
    blob->artifacts = index + CK_INDEX_RECORDS;
    blob->kernels = index + kernels;
    blob->parameters = index + parameters;
    blob->strings = (const char *)index + strings;
    blob->directory = index + size;
    return NULL;
}

static const char *check_strings(struct ck_blob *blob)
{
    if (blob->strings_size == 0 || blob->strings[blob->strings_size - 1] != '\0')
        return "its names are not terminated";
    for (uint32_t i = 0; i < blob->strings_size; i++)
        if (blob->strings[i] != '\0' && (blob->strings[i] < ' ' || blob->strings[i] > '~'))
            return "a name holds a character that is not printable";
    if (!ck_name_valid(blob->strings))
        return "the area's name is not an identifier";
    blob->area = blob->strings;
    return NULL;
}

static const char *check_artifacts(struct ck_blob *blob)
{
    struct ck_artifact previous = {0};
    uint32_t tiers = 0;
    uint64_t shipped = 0;
    for (uint32_t i = 0; i < blob->artifact_count; i++) {
        const struct ck_artifact artifact = ck_blob_artifact(blob, i);
        if (!ck_tier_valid(artifact.tier) || ck_artifact_compare(&previous, &artifact) >= 0)
            return "its artifacts are out of order";
        if (artifact.sm != 0 && (ck_tier_compare(artifact.tier, previous.tier) != 0 || !artifact.shipped ||
                                 artifact.sm > CK_TARGET_MAX || !ck_tier_runs_on(artifact.tier, artifact.sm)))
            return "a cubin does not belong to its tier";
        tiers += artifact.sm == 0;
        shipped += artifact.shipped ? artifact.size : 0;
        if (tiers > CK_MAX_TIERS)
            return "its number of tiers is past the limit";
        if (artifact.size > CK_MAX_ARTIFACT_SIZE || shipped > (uint64_t)blob->size * CK_MAX_EXPANSION)
            return "it claims artifacts larger than the limit";
        previous = artifact;
    }
    return NULL;
}

/* Strings and parameters must follow each other with no overlap, so reading them all is linear work. */
static const char *check_kernels(struct ck_blob *blob)
{
    size_t string = strlen(blob->area) + 1;
    uint64_t parameter = 0;
    const char *previous = "";
    for (uint32_t i = 0; i < blob->kernel_count; i++) {
        const uint8_t *record = blob->kernels + (size_t)i * CK_KERNEL_SIZE;
        if (ck_get32(record + CK_KERNEL_STRINGS) != string ||
            ck_get32(record + CK_KERNEL_FIRST_PARAMETER) != parameter)
            return "its kernels overlap";
        const char *name = blob->strings + string;
        for (int field = 0; field < 3; field++) {
            if (string == blob->strings_size)
                return "a kernel has no name";
            string += strlen(blob->strings + string) + 1;
        }
        if (*name == '\0' || strcmp(previous, name) > 0)
            return "its kernels are out of order";
        previous = name;
        parameter += ck_get32(record + CK_KERNEL_PARAMETER_COUNT);
    }
    if (string != blob->strings_size || parameter != blob->parameter_count)
        return "its kernels do not fill its index";
    return NULL;
}

static const char *check_prefixes(const struct ck_blob *blob, uint32_t index)
{
    struct ck_payload payload = ck_blob_payload(blob, index);
    for (uint32_t depth = 1; payload.packing == CK_PACKING_ZSTD_PREFIX; depth++) {
        if (depth > CK_MAX_PREFIX_DEPTH)
            return "its prefixes are nested past the limit";
        if (payload.prefix >= index || !ck_blob_artifact(blob, payload.prefix).shipped)
            return "a prefix is not an earlier artifact";
        index = payload.prefix;
        payload = ck_blob_payload(blob, index);
    }
    return NULL;
}

static const char *check_directory(struct ck_blob *blob)
{
    uint64_t end =
        (uint64_t)(blob->directory - blob->bytes) + (uint64_t)blob->artifact_count * CK_PAYLOAD_SIZE;
    for (uint32_t i = 0; i < blob->artifact_count; i++) {
        const struct ck_payload payload = ck_blob_payload(blob, i);
        if (payload.packing > CK_PACKING_ZSTD_PREFIX ||
            (payload.packing != CK_PACKING_ABSENT) != ck_blob_artifact(blob, i).shipped)
            return "its directory disagrees with its index";
        if (payload.packing == CK_PACKING_ABSENT)
            continue;
        if (payload.offset < end || payload.offset > blob->size || payload.size > blob->size - payload.offset)
            return "a payload lies out of place";
        end = payload.offset + payload.size;
        const char *fault = check_prefixes(blob, i);
        if (fault)
            return fault;
    }
    return NULL;
}

cukiln_status ck_blob_read(const uint8_t *bytes, size_t available, struct ck_blob *blob)
{
    static const char *(*const steps[])(struct ck_blob *) = {read_index, check_strings, check_artifacts,
                                                             check_kernels, check_directory};
    *blob = (struct ck_blob){.bytes = bytes, .source = ck_source_in_memory(bytes, available)};
    if (!ck_blob_starts_at(bytes, available))
        return cukiln_fail(CUKILN_ERROR_DAMAGED,
                           "an area is damaged: its header does not match its checksum");
    const uint32_t format = ck_get32(bytes + CK_HEADER_FORMAT);
    if (format != CK_FORMAT)
        return cukiln_fail(CUKILN_ERROR_FORMAT,
                           "the table has format %u, and this cukiln reads format %d: use a later cukiln",
                           format, CK_FORMAT);

    const char *fault = read_header(blob, available);
    for (size_t i = 0; !fault && i < sizeof steps / sizeof *steps; i++)
        fault = steps[i](blob);
    if (!fault)
        return CUKILN_OK;
    if (!blob->table)
        return cukiln_fail(CUKILN_ERROR_DAMAGED, "an area is damaged: %s", fault);
    return cukiln_fail(CUKILN_ERROR_DAMAGED, "area %u of %u of table \"%s\" is damaged: %s",
                       blob->position + 1, blob->area_count, blob->table, fault);
}

/* How much of a blob with this start ck_blob_read may look at. */
static uint64_t size_before_payloads(const uint8_t *start)
{
    const uint32_t artifacts = ck_get32(start + CK_HEADER_SIZE + CK_INDEX_ARTIFACT_COUNT);
    if (!ck_blob_starts_at(start, CK_HEADER_SIZE) || ck_get32(start + CK_HEADER_FORMAT) != CK_FORMAT)
        return 0;
    return CK_HEADER_SIZE + (uint64_t)ck_get32(start + CK_HEADER_INDEX_SIZE) +
           (artifacts > CK_MAX_ARTIFACTS ? 0 : artifacts * CK_PAYLOAD_SIZE);
}

cukiln_status ck_blob_copy(struct ck_source source, struct ck_blob *blob, uint8_t **copy)
{
    uint8_t start[CK_HEADER_SIZE + CK_INDEX_RECORDS] = {0};
    bool whole = ck_source_read(&source, 0, start, sizeof start);
    const uint64_t wanted = size_before_payloads(start);
    const size_t size = (size_t)(wanted < source.size ? wanted : source.size);
    const size_t rest = size > sizeof start ? size - sizeof start : 0;
    *copy = malloc(sizeof start + rest);
    if (!*copy)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for an area's index");
    memcpy(*copy, start, sizeof start);
    whole = whole && ck_source_read(&source, sizeof start, *copy + sizeof start, rest);
    if (!whole)
        return cukiln_fail(CUKILN_ERROR_DAMAGED, "an area is damaged: it is cut short");
    const cukiln_status status = ck_blob_read(*copy, (size_t)source.size, blob);
    blob->source = source;
    return status;
}

static struct ck_hasher hash_names(const struct ck_blob *blob)
{
    struct ck_hasher hasher = ck_hasher();
    ck_hash_string(&hasher, blob->table);
    ck_hash_string(&hasher, blob->area);
    return hasher;
}

cukiln_area ck_blob_area_handle(const struct ck_blob *blob)
{
    struct ck_hasher hasher = hash_names(blob);
    return (cukiln_area){blob->position, ck_get32(ck_hash_end(&hasher).bytes)};
}

cukiln_kernel ck_blob_kernel_handle(const struct ck_blob *blob, uint32_t index)
{
    const struct ck_blob_kernel kernel = ck_blob_kernel(blob, index);
    struct ck_hasher hasher = hash_names(blob);
    ck_hash_string(&hasher, kernel.name);
    ck_hash_bytes(&hasher, kernel.parameters, (size_t)kernel.parameter_count * CK_PARAMETER_SIZE);
    return (cukiln_kernel){blob->position, index, ck_get64(ck_hash_end(&hasher).bytes)};
}
