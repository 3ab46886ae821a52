#include "pack/area.h"

#include <string.h>

struct ck_area_index ck_area_from_blob(struct ck_arena *arena, const struct ck_blob *blob)
{
    struct ck_area_index area = {.name = blob->area};
    for (uint32_t i = 0; i < blob->artifact_count; i++)
        CK_PUSH(arena, area.artifacts) = ck_blob_artifact(blob, i);
    for (uint32_t i = 0; i < blob->kernel_count; i++) {
        const struct ck_blob_kernel record = ck_blob_kernel(blob, i);
        struct ck_kernel kernel = {record.name, record.symbol, record.signature, record.tiers, {0}};
        for (uint32_t p = 0; p < record.parameter_count; p++)
            CK_PUSH(arena, kernel.layout) = ck_parameter_at(record.parameters, p);
        CK_PUSH(arena, area.kernels) = kernel;
    }
    return area;
}

struct ck_catalog ck_area_catalog(const struct ck_area_index *area)
{
    return (struct ck_catalog){area->name, area->artifacts.items, (uint32_t)area->artifacts.count};
}

void ck_put(char *at, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (char)(uint8_t)(value >> 8 * i);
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

struct ck_bytes ck_area_encode(struct ck_arena *arena, const struct ck_area_index *area)
{
    struct ck_text index = {.arena = arena};
    struct ck_text parameters = {.arena = arena};
    struct ck_text strings = {.arena = arena};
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

const char *ck_kernel_title(const struct ck_kernel *kernel)
{
    return *kernel->signature && strcmp(kernel->name, kernel->symbol) == 0 ? kernel->signature : kernel->name;
}

bool ck_layout_equal(ck_layout a, ck_layout b)
{
    return a.count == b.count && (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

const char *ck_layout_text(struct ck_arena *arena, ck_layout layout)
{
    struct ck_text text = {.arena = arena};
    ck_print(&text, "(");
    for (size_t i = 0; i < layout.count; i++)
        ck_print(&text, "%s%u%s at %u", i ? ", " : "", layout.items[i].size, i ? "" : " bytes",
                 layout.items[i].offset);
    ck_print(&text, ")");
    return text.data;
}
