#include "table/format1.h"

#include <string.h>

struct reader {
    struct ck_area *area;
    const uint8_t *kernel_records;
    const char *strings;
    uint32_t strings_size;
    ck_layout parameters; /* of all the kernels */
};

static const char *read_counts_and_artifacts(struct reader *reader)
{
    const struct ck_slice index = reader->area->blob->contents;
    if (index.size < CK_INDEX_RECORDS)
        return "its parts do not add up to its size";
    const uint64_t artifacts = ck_get32(index.bytes + CK_INDEX_ARTIFACT_COUNT);
    const uint64_t kernels = ck_get32(index.bytes + CK_INDEX_KERNEL_COUNT);
    const uint64_t parameters = ck_get32(index.bytes + CK_INDEX_PARAMETER_COUNT);
    if (kernels > CK_MAX_KERNELS)
        return "its number of artifacts or kernels is past the limit";

    const uint64_t kernel_records = CK_INDEX_RECORDS + artifacts * CK_ARTIFACT_SIZE;
    const uint64_t strings = kernel_records + kernels * CK_KERNEL_SIZE + parameters * CK_PARAMETER_SIZE;
    reader->strings_size = ck_get32(index.bytes + CK_INDEX_STRINGS_SIZE);
    if (strings + reader->strings_size != index.size)
        return "its parts do not add up to its size";
    reader->kernel_records = index.bytes + kernel_records;
    reader->strings = (const char *)index.bytes + strings;
    reader->area->blob->index.kernel_count = (uint32_t)kernels;
    reader->parameters.count = parameters;
    return ck_read_artifacts(reader->area, index.bytes + CK_INDEX_RECORDS, artifacts, 0);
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
    return NULL;
}

static const char *allocate_lists(struct reader *reader)
{
    struct ck_area *area = reader->area;
    struct ck_index *index = &area->blob->index;
    const size_t size = index->kernel_count * sizeof(struct ck_kernel) +
                        reader->parameters.count * sizeof(struct ck_parameter);
    if (!ck_memory_allocate(&index->memory, size))
        return ck_fault_no_memory;
    area->kernels.items = (struct ck_kernel *)index->memory.bytes;
    area->kernels.count = index->kernel_count;
    reader->parameters.items = (struct ck_parameter *)(area->kernels.items + area->kernels.count);
    return NULL;
}

/* Strings and parameters must follow each other with no overlap, so reading them all is linear work. */
static const char *read_kernels(struct reader *reader)
{
    size_t string = strlen(reader->area->name) + 1;
    uint64_t parameter = 0;
    const char *previous = "";
    const uint8_t *record = reader->kernel_records;
    CK_EACH (struct ck_kernel, kernel, reader->area->kernels) {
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
        record += CK_KERNEL_SIZE;
    }
    if (string != reader->strings_size || parameter != reader->parameters.count)
        return "its kernels do not fill its index";
    return NULL;
}

/* This format does not record their types. */
static const char *read_parameters(struct reader *reader)
{
    const uint8_t *record = reader->kernel_records + reader->area->kernels.count * CK_KERNEL_SIZE;
    CK_EACH (struct ck_parameter, parameter, reader->parameters) {
        *parameter = (struct ck_parameter){.offset = ck_get16(record + CK_PARAMETER_OFFSET),
                                           .size = ck_get16(record + CK_PARAMETER_BYTES)};
        record += CK_PARAMETER_SIZE;
    }
    return NULL;
}

static const char *read_directory(struct reader *reader)
{
    const struct ck_area *area = reader->area;
    const struct ck_source *source = &area->blob->source;
    const uint64_t directory = CK_HEADER_SIZE + (uint64_t)area->blob->contents.size;
    uint64_t end = directory + area->artifacts.count * CK_PAYLOAD_SIZE;
    for (size_t i = 0; i < area->artifacts.count; i++) {
        uint8_t record[CK_PAYLOAD_SIZE];
        if (!ck_source_read(source, directory + i * sizeof record, record, sizeof record))
            return "its parts do not add up to its size";
        const uint16_t packing = ck_get16(record + CK_PAYLOAD_PACKING);
        if (packing > CK_PACKING_ZSTD_PREFIX ||
            (packing != CK_PACKING_ABSENT) != area->artifacts.items[i].shipped)
            return "its directory disagrees with its index";
        if (packing == CK_PACKING_ABSENT)
            continue;

        struct ck_payload *payload = &area->blob->payloads[i];
        struct ck_part *part = &payload->parts[CK_PART_MAIN];
        payload->prefix = ck_get16(record + CK_PAYLOAD_PREFIX);
        part->offset = ck_get64(record + CK_PAYLOAD_OFFSET);
        part->packed_size = ck_get32(record + CK_PAYLOAD_BYTES);
        part->size = area->artifacts.items[i].size;
        part->codec = packing == CK_PACKING_STORED ? CK_CODEC_STORED : CK_CODEC_ZSTD;
        part->uses_prefix = packing == CK_PACKING_ZSTD_PREFIX;
        if (part->offset < end || part->offset > source->size ||
            part->packed_size > source->size - part->offset)
            return "a payload lies out of place";
        if (part->uses_prefix && payload->prefix >= i)
            return "a prefix is not an earlier artifact";
        end = part->offset + part->packed_size;
    }
    return NULL;
}

const char *ck_format1_read(struct ck_area *area)
{
    static const char *(*const steps[])(struct reader *) = {
        read_counts_and_artifacts, check_strings, allocate_lists, read_kernels,
        read_parameters,           read_directory};
    struct reader reader = {.area = area};
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < CK_COUNT(steps); i++)
        fault = steps[i](&reader);
    return fault;
}
