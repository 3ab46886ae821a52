#include "pack/format1_index.h"

#include "pack/outline.h"
#include "table/format1.h"

#include <string.h>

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

struct ck_bytes ck_format1_index(struct ck_arena *arena, const struct ck_area *area)
{
    struct ck_text index = ck_text(arena);
    struct ck_text parameters = ck_text(arena);
    struct ck_text strings = ck_text(arena);
    ck_extend(&index, CK_INDEX_RECORDS);
    ck_append(&strings, area->name, strlen(area->name) + 1);
    ck_encode_artifacts(&index, area);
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
