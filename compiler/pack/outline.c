#include "pack/outline.h"

#include "pack/encode.h"
#include "table/format2.h"

#include <stdlib.h>
#include <string.h>

struct index_writer {
    struct ck_text records[CK_KNOWN_TAGS];
    ck_strings types; /* sorted, with no repeats */
    uint32_t *type_offsets;
    uint32_t parameter_count;
};

static void encode_string(struct ck_text *out, const char *text)
{
    ck_append(out, text, strlen(text) + 1);
}

static void encode_wide_number(struct ck_text *out, uint64_t number)
{
    ck_encode_number(out, (uint32_t)number);
    ck_encode_number(out, (uint32_t)(number >> 32));
}

static void encode_dimensions(struct ck_text *out, cukiln_dim3 dimensions)
{
    ck_encode_number(out, dimensions.x);
    ck_encode_number(out, dimensions.y);
    ck_encode_number(out, dimensions.z);
}

static void start_records(struct ck_arena *arena, struct ck_text records[CK_KNOWN_TAGS])
{
    for (size_t tag = 0; tag < CK_KNOWN_TAGS; tag++)
        records[tag] = ck_text(arena);
}

static struct ck_bytes join_records(struct ck_arena *arena, const struct ck_text records[CK_KNOWN_TAGS])
{
    struct ck_text out = ck_text(arena);
    for (uint32_t tag = 0; tag < CK_KNOWN_TAGS; tag++) {
        if (records[tag].size == 0)
            continue;
        ck_encode_number(&out, tag);
        ck_encode_slice(&out, ck_text_slice(&records[tag]));
    }
    return ck_text_bytes(&out);
}

static void encode_types(struct ck_arena *arena, struct index_writer *writer, const struct ck_area *area)
{
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        CK_EACH (const struct ck_parameter, parameter, kernel->layout)
            if (parameter->type)
                ck_strings_add(arena, &writer->types, parameter->type);
    ck_strings_sort(&writer->types);
    struct ck_text *out = &writer->records[CK_INDEX_TYPES];
    writer->type_offsets = ck_alloc(arena, writer->types.count, sizeof *writer->type_offsets);
    for (size_t i = 0; i < writer->types.count; i++) {
        writer->type_offsets[i] = (uint32_t)out->size;
        encode_string(out, writer->types.items[i]);
    }
}

static int compare_type(const void *type, const void *item)
{
    return strcmp(type, *(const char *const *)item);
}

static uint32_t type_number(const struct index_writer *writer, const struct ck_parameter *parameter)
{
    uint32_t place = 0;
    if (parameter->type) {
        const ck_strings types = writer->types;
        const char **found = bsearch(parameter->type, types.items, types.count, sizeof *found, compare_type);
        place = writer->type_offsets[found - types.items] + 1;
    }
    return place * 2 + parameter->is_pointer;
}

static void encode_names(struct index_writer *writer, const char *name, const char *symbol)
{
    encode_string(&writer->records[CK_INDEX_NAMES], name);
    encode_string(&writer->records[CK_INDEX_NAMES], strcmp(name, symbol) == 0 ? "" : symbol);
}

static void encode_kernel(struct index_writer *writer, const struct ck_kernel *kernel)
{
    struct ck_text *out = &writer->records[CK_INDEX_KERNELS];
    encode_names(writer, kernel->name, kernel->symbol);
    encode_string(&writer->records[CK_INDEX_NAMES], kernel->signature);
    encode_wide_number(out, kernel->tiers);
    ck_encode_number(out, kernel->bounds.max_threads);
    encode_dimensions(out, kernel->bounds.block);
    encode_dimensions(out, kernel->bounds.cluster);
    ck_encode_number(out, (uint32_t)kernel->layout.count);
    CK_EACH (const struct ck_parameter, parameter, kernel->layout) {
        ck_encode_number(out, parameter->offset);
        ck_encode_number(out, parameter->size);
        ck_encode_number(out, type_number(writer, parameter));
    }
    writer->parameter_count += (uint32_t)kernel->layout.count;
}

static void encode_variable(struct index_writer *writer, const struct ck_global *variable)
{
    struct ck_text *out = &writer->records[CK_INDEX_VARIABLES];
    encode_names(writer, variable->name, variable->symbol);
    encode_wide_number(out, variable->tiers);
    encode_wide_number(out, variable->size);
    ck_encode_number(out, variable->is_constant);
}

/* Returns the index, and writes the outline's record of it. */
static struct ck_bytes encode_index(struct ck_arena *arena, const struct ck_area *area,
                                    struct ck_text *summary)
{
    struct index_writer writer = {0};
    start_records(arena, writer.records);
    encode_types(arena, &writer, area);
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        encode_kernel(&writer, kernel);
        if (kernel->bounds.grid_counts_clusters)
            ck_encode_number(&writer.records[CK_INDEX_CLUSTER_GRIDS],
                             (uint32_t)(kernel - area->kernels.items));
    }
    CK_EACH (const struct ck_global, variable, area->globals)
        encode_variable(&writer, variable);
    const struct ck_bytes index = join_records(arena, writer.records);

    ck_encode_number(summary, (uint32_t)index.size);
    ck_encode_number(summary, (uint32_t)area->kernels.count);
    ck_encode_number(summary, writer.parameter_count);
    ck_encode_number(summary, (uint32_t)area->globals.count);
    ck_append(summary, ck_sha256(index.data, index.size).bytes, sizeof(struct ck_digest));
    return index;
}

void ck_encode_artifacts(struct ck_text *out, const struct ck_area *area)
{
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        char *record = ck_extend(out, CK_ARTIFACT_SIZE);
        ck_put(record + CK_ARTIFACT_TIER, artifact->tier.number, 2);
        ck_put(record + CK_ARTIFACT_SUFFIX, artifact->tier.suffix, 1);
        const enum ck_shipping withheld =
            artifact->needs_device_runtime ? CK_WITHHELD_FOR_DEVICE_RUNTIME : CK_WITHHELD;
        ck_put(record + CK_ARTIFACT_SHIPPED, artifact->shipped ? CK_SHIPPED : withheld, 1);
        ck_put(record + CK_ARTIFACT_SM, artifact->sm, 4);
        ck_put(record + CK_ARTIFACT_MIN_DRIVER, artifact->min_driver, 4);
        ck_put(record + CK_ARTIFACT_BYTES, artifact->size, 4);
        memcpy(record + CK_ARTIFACT_SHA256, artifact->sha256.bytes, sizeof artifact->sha256.bytes);
    }
}

struct ck_outline ck_outline(struct ck_arena *arena, const struct ck_area *area)
{
    struct ck_text records[CK_KNOWN_TAGS];
    start_records(arena, records);
    encode_string(&records[CK_OUTLINE_NAME], area->name);
    ck_encode_artifacts(&records[CK_OUTLINE_ARTIFACTS], area);
    const struct ck_bytes index = encode_index(arena, area, &records[CK_OUTLINE_INDEX]);
    if (area->jit_options && *area->jit_options)
        encode_string(&records[CK_OUTLINE_JIT_OPTIONS], area->jit_options);
    for (size_t i = 0; area->is_fatbin && i < area->artifacts.count; i++)
        ck_encode_slice(&records[CK_OUTLINE_FATBIN_HEADERS], area->artifacts.items[i].fatbin_header);
    return (struct ck_outline){join_records(arena, records), index};
}
