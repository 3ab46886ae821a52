#include "table/format1.h"

#include "table/table.h"

#include <stdlib.h>
#include <string.h>

/* What the area points into. */
struct storage {
    struct ck_blob blob;
    char table[CK_MAX_NAME + 1];
    uint8_t index[];
};

struct reader {
    struct ck_area *area;
    const uint8_t *next; /* the first byte of the index that is not decoded yet */
    uint32_t index_size;
    const char *strings;
    uint32_t strings_size;
    ck_layout parameters; /* of all the kernels */
};

/* Each step of the reader returns what is wrong, or NULL. One answer is not damage: */
static const char no_memory[] = "no memory for an area's index";

bool ck_header_valid(const uint8_t *header)
{
    const struct ck_digest checksum = ck_sha256(header, CK_HEADER_CHECKSUM);
    return memcmp(header, CK_MAGIC, CK_MAGIC_SIZE) == 0 &&
           memcmp(header + CK_HEADER_CHECKSUM, checksum.bytes, CK_HEADER_SIZE - CK_HEADER_CHECKSUM) == 0;
}

static const uint8_t *take(struct reader *reader, size_t size)
{
    reader->next += size;
    return reader->next - size;
}

/* Reads the header's fields, and copies the index so that it cannot change once it is checked. */
static const char *read_header(struct reader *reader, const uint8_t *header, struct ck_source source)
{
    struct ck_area *area = reader->area;
    const uint32_t area_count = ck_get32(header + CK_HEADER_AREA_COUNT);
    const uint64_t length = ck_get64(header + CK_HEADER_LENGTH);
    const uint32_t index_size = ck_get32(header + CK_HEADER_INDEX_SIZE);
    area->position = ck_get32(header + CK_HEADER_POSITION);
    area->digest = ck_digest_at(header + CK_HEADER_AREA_DIGEST);
    if (area_count > CK_MAX_AREAS || area->position >= area_count)
        return "its place among the areas is out of range";
    if (length > source.size || length < CK_HEADER_SIZE)
        return "it is cut short";
    if (index_size > length - CK_HEADER_SIZE || index_size < CK_INDEX_RECORDS)
        return "its index does not match its digest";

    struct storage *storage = malloc(sizeof *storage + index_size);
    if (!storage)
        return no_memory;
    source.size = length;
    storage->blob = (struct ck_blob){source, CK_FORMAT_1, area_count,
                                     ck_digest_at(header + CK_HEADER_TABLE_DIGEST), NULL};
    area->blob = &storage->blob;
    area->table = memcpy(storage->table, header + CK_HEADER_TABLE_NAME, sizeof storage->table);
    reader->next = storage->index;
    reader->index_size = index_size;
    if (!ck_source_read(&source, CK_HEADER_SIZE, storage->index, index_size) ||
        !ck_digest_equal(ck_sha256(storage->index, index_size), area->digest))
        return "its index does not match its digest";
    return NULL;
}

/* In one block, with the most aligned first. No area has more tiers than artifacts. */
static const char *allocate_lists(struct reader *reader)
{
    struct ck_area *area = reader->area;
    const size_t artifacts = area->artifacts.count;
    struct ck_payload *payloads =
        malloc(artifacts * (sizeof(struct ck_payload) + sizeof(struct ck_artifact) + sizeof(cukiln_tier)) +
               area->kernels.count * sizeof(struct ck_kernel) +
               reader->parameters.count * sizeof(struct ck_parameter));
    if (!payloads)
        return no_memory;
    area->blob->payloads = payloads;
    area->kernels.items = (struct ck_kernel *)(payloads + artifacts);
    reader->parameters.items = (struct ck_parameter *)(area->kernels.items + area->kernels.count);
    area->artifacts.items = (struct ck_artifact *)(reader->parameters.items + reader->parameters.count);
    area->tiers.items = (cukiln_tier *)(area->artifacts.items + artifacts);
    return NULL;
}

static const char *read_counts(struct reader *reader)
{
    const uint8_t *index = take(reader, CK_INDEX_RECORDS);
    const uint64_t artifacts = ck_get32(index + CK_INDEX_ARTIFACT_COUNT);
    const uint64_t kernels = ck_get32(index + CK_INDEX_KERNEL_COUNT);
    const uint64_t parameters = ck_get32(index + CK_INDEX_PARAMETER_COUNT);
    if (artifacts == 0 || artifacts > CK_MAX_ARTIFACTS || kernels > CK_MAX_KERNELS)
        return "its number of artifacts or kernels is past the limit";

    const uint64_t strings = CK_INDEX_RECORDS + artifacts * CK_ARTIFACT_SIZE + kernels * CK_KERNEL_SIZE +
                             parameters * CK_PARAMETER_SIZE;
    reader->strings_size = ck_get32(index + CK_INDEX_STRINGS_SIZE);
    if (strings + reader->strings_size != reader->index_size)
        return "its parts do not add up to its size";
    reader->strings = (const char *)index + strings;
    reader->area->artifacts.count = artifacts;
    reader->area->kernels.count = kernels;
    reader->parameters.count = parameters;
    return NULL;
}

static const char *check_strings(struct reader *reader)
{
    const char *strings = reader->strings;
    if (reader->strings_size == 0 || strings[reader->strings_size - 1] != '\0')
        return "its names are not terminated";
    for (uint32_t i = 0; i < reader->strings_size; i++)
        if (strings[i] != '\0' && (strings[i] < ' ' || strings[i] > '~'))
            return "a name holds a character that is not printable";
    reader->area->name = strings;
    return ck_name_valid(strings) ? NULL : "the area's name is not an identifier";
}

static struct ck_artifact decode_artifact(const uint8_t *record)
{
    const uint32_t sm = ck_get32(record + CK_ARTIFACT_SM);
    return (struct ck_artifact){
        .tier = {ck_get16(record + CK_ARTIFACT_TIER), record[CK_ARTIFACT_SUFFIX]},
        .kind = sm ? CUKILN_KIND_CUBIN : CUKILN_KIND_PTX,
        .sm = sm,
        .min_driver = ck_get32(record + CK_ARTIFACT_MIN_DRIVER),
        .size = ck_get32(record + CK_ARTIFACT_BYTES),
        .shipped = record[CK_ARTIFACT_SHIPPED] != 0,
        .sha256 = ck_digest_at(record + CK_ARTIFACT_SHA256),
    };
}

/* This format has no list of tiers: each one starts with its PTX, shipped or not. */
static const char *read_artifacts(struct reader *reader)
{
    struct ck_area *area = reader->area;
    struct ck_artifact previous = {0};
    uint64_t shipped = 0;
    CK_EACH (struct ck_artifact, artifact, area->artifacts) {
        *artifact = decode_artifact(take(reader, CK_ARTIFACT_SIZE));
        if (!ck_artifact_valid(artifact) || ck_artifact_compare(&previous, artifact) >= 0)
            return "its artifacts are out of order";
        if (artifact->kind == CUKILN_KIND_PTX)
            area->tiers.items[area->tiers.count++] = artifact->tier;
        else if (ck_tier_compare(artifact->tier, previous.tier) != 0 || !artifact->shipped ||
                 !ck_tier_runs_on(artifact->tier, artifact->sm))
            return "a cubin does not belong to its tier";
        shipped += artifact->shipped ? artifact->size : 0;
        if (artifact->size > CK_MAX_ARTIFACT_SIZE || shipped > area->blob->source.size * CK_MAX_EXPANSION)
            return "it claims artifacts larger than the limit";
        previous = *artifact;
    }
    return area->tiers.count > CK_MAX_TIERS ? "its number of tiers is past the limit" : NULL;
}

/* Strings and parameters must follow each other with no overlap, so reading them all is linear work. */
static const char *read_kernels(struct reader *reader)
{
    size_t string = strlen(reader->area->name) + 1;
    uint64_t parameter = 0;
    const char *previous = "";
    CK_EACH (struct ck_kernel, kernel, reader->area->kernels) {
        const uint8_t *record = take(reader, CK_KERNEL_SIZE);
        if (ck_get32(record + CK_KERNEL_STRINGS) != string ||
            ck_get32(record + CK_KERNEL_FIRST_PARAMETER) != parameter || parameter > reader->parameters.count)
            return "its kernels overlap";
        *kernel = (struct ck_kernel){.tiers = ck_get64(record + CK_KERNEL_TIERS),
                                     .layout.items = reader->parameters.items + parameter,
                                     .layout.count = ck_get32(record + CK_KERNEL_PARAMETER_COUNT)};
        parameter += kernel->layout.count;
        const char **fields[] = {&kernel->name, &kernel->symbol, &kernel->signature};
        for (size_t i = 0; i < CK_COUNT(fields); i++) {
            if (string == reader->strings_size)
                return "a kernel has no name";
            *fields[i] = reader->strings + string;
            string += strlen(*fields[i]) + 1;
        }
        if (*kernel->symbol == '\0')
            kernel->symbol = kernel->name;
        if (*kernel->name == '\0' || strcmp(previous, kernel->name) > 0)
            return "its kernels are out of order";
        previous = kernel->name;
    }
    if (string != reader->strings_size || parameter != reader->parameters.count)
        return "its kernels do not fill its index";
    return NULL;
}

/* This format does not record their types. */
static const char *read_parameters(struct reader *reader)
{
    CK_EACH (struct ck_parameter, parameter, reader->parameters) {
        const uint8_t *record = take(reader, CK_PARAMETER_SIZE);
        *parameter = (struct ck_parameter){.offset = ck_get16(record + CK_PARAMETER_OFFSET),
                                           .size = ck_get16(record + CK_PARAMETER_BYTES)};
    }
    return NULL;
}

static const char *check_prefixes(const struct ck_area *area, size_t index)
{
    const struct ck_payload *payloads = area->blob->payloads;
    for (uint32_t depth = 1; payloads[index].packing == CK_PACKING_ZSTD_PREFIX; depth++) {
        const uint32_t prefix = payloads[index].prefix;
        if (depth > CK_MAX_PREFIX_DEPTH)
            return "its prefixes are nested past the limit";
        if (prefix >= index || !area->artifacts.items[prefix].shipped)
            return "a prefix is not an earlier artifact";
        index = prefix;
    }
    return NULL;
}

static const char *read_directory(struct reader *reader)
{
    const struct ck_area *area = reader->area;
    const struct ck_source *source = &area->blob->source;
    const uint64_t directory = CK_HEADER_SIZE + (uint64_t)reader->index_size;
    uint64_t end = directory + area->artifacts.count * CK_PAYLOAD_SIZE;
    for (size_t i = 0; i < area->artifacts.count; i++) {
        uint8_t record[CK_PAYLOAD_SIZE];
        if (!ck_source_read(source, directory + i * sizeof record, record, sizeof record))
            return "its parts do not add up to its size";
        const struct ck_payload payload = {
            .offset = ck_get64(record + CK_PAYLOAD_OFFSET),
            .size = ck_get32(record + CK_PAYLOAD_BYTES),
            .packing = (enum ck_packing)ck_get16(record + CK_PAYLOAD_PACKING),
            .prefix = ck_get16(record + CK_PAYLOAD_PREFIX),
        };
        area->blob->payloads[i] = payload;
        if (payload.packing > CK_PACKING_ZSTD_PREFIX ||
            (payload.packing != CK_PACKING_ABSENT) != area->artifacts.items[i].shipped)
            return "its directory disagrees with its index";
        if (payload.packing == CK_PACKING_ABSENT)
            continue;
        if (payload.offset < end || payload.offset > source->size ||
            payload.size > source->size - payload.offset)
            return "a payload lies out of place";
        end = payload.offset + payload.size;
        const char *fault = check_prefixes(area, i);
        if (fault)
            return fault;
    }
    return NULL;
}

cukiln_status ck_format1_read(const uint8_t *header, struct ck_source source, struct ck_area *area)
{
    static const char *(*const steps[])(struct reader *) = {read_counts,    check_strings, allocate_lists,
                                                            read_artifacts, read_kernels,  read_parameters,
                                                            read_directory};
    const char *table = (const char *)header + CK_HEADER_TABLE_NAME;
    if (table[CK_MAX_NAME] != '\0' || !ck_name_valid(table))
        return cukiln_fail(CUKILN_ERROR_DAMAGED, "an area is damaged: the table's name is not an identifier");

    struct reader reader = {.area = area};
    const char *fault = read_header(&reader, header, source);
    for (size_t i = 0; !fault && i < CK_COUNT(steps); i++)
        fault = steps[i](&reader);
    if (!fault)
        return CUKILN_OK;
    if (fault == no_memory)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "%s", fault);
    return cukiln_fail(CUKILN_ERROR_DAMAGED, "area %u of %u of table \"%s\" is damaged: %s",
                       area->position + 1, ck_get32(header + CK_HEADER_AREA_COUNT), table, fault);
}
