#include "pack/area.h"

#include "table/reader.h"

#include <string.h>

enum {
    MOST_TEXT_A_BYTE = 1024 /* of the blob */
};

void ck_area_add_artifact(struct ck_arena *arena, struct ck_area *area, struct ck_artifact artifact)
{
    const size_t count = area->tiers.count;
    if (count == 0 || ck_tier_compare(area->tiers.items[count - 1], artifact.tier) != 0)
        CK_PUSH(arena, area->tiers) = artifact.tier;
    CK_PUSH(arena, area->artifacts) = artifact;
    area->is_fatbin |= artifact.fatbin_header.size > 0;
}

static void free_area(void *area)
{
    ck_area_free(area);
}

/* The length of the character at the start of the text, or 0 if that is no printable one in UTF-8. */
static size_t printable_length(const uint8_t *text)
{
    static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
    if (*text < 0x80)
        return *text >= ' ' && *text <= '~';
    if (*text < 0xc0 || *text > 0xf4)
        return 0;
    const size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    uint32_t point = *text & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    return point >= lowest[length] && point <= 0x10ffff && !is_surrogate ? length : 0;
}

/* It takes the text's length from the budget, and fails if that runs out. */
static bool is_printable(const char *text, uint64_t *budget)
{
    while (text && *text) {
        const size_t length = printable_length((const uint8_t *)text);
        if (length == 0 || length > *budget)
            return false;
        text += length;
        *budget -= length;
    }
    return true;
}

/* The tools print these. Parameters share their types, so the budget bounds what a small file can print. */
static bool has_printable_names(const struct ck_area *area)
{
    uint64_t budget = area->blob->source.size * MOST_TEXT_A_BYTE;
    bool printable = is_printable(area->jit_options, &budget);
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        printable = printable && is_printable(kernel->name, &budget) &&
                    is_printable(kernel->symbol, &budget) && is_printable(kernel->signature, &budget);
        CK_EACH (const struct ck_parameter, parameter, kernel->layout)
            printable = printable && is_printable(parameter->type, &budget);
    }
    CK_EACH (const struct ck_global, variable, area->globals)
        printable =
            printable && is_printable(variable->name, &budget) && is_printable(variable->symbol, &budget);
    return printable;
}

cukiln_status ck_area_read_in(struct ck_arena *arena, const void *bytes, size_t size, struct ck_area *area)
{
    struct ck_area *owned = ck_own(arena, ck_alloc(arena, 1, sizeof *owned), free_area);
    cukiln_status status = ck_area_open(ck_source_in_memory(bytes, size), owned);
    if (status == CUKILN_OK)
        status = ck_area_read_index(owned);
    if (status == CUKILN_OK && !has_printable_names(owned))
        status = cukiln_fail(CUKILN_ERROR_DAMAGED,
                             "area \"%s\" of table \"%s\" is damaged: a name holds a character that is not "
                             "printable, or its names are longer than the limit",
                             owned->name, owned->table);
    if (status == CUKILN_ERROR_OUT_OF_MEMORY)
        ck_exhausted(arena);
    if (status)
        ck_area_free(owned);
    *area = *owned;
    return status;
}

cukiln_table ck_table_descriptor(const struct ck_area *area, const cukiln_blob *blobs)
{
    cukiln_table table = {area->format, area->blob->area_count, area->table, blobs, {0}};
    memcpy(table.digest, area->blob->table_digest.bytes, sizeof table.digest);
    return table;
}

int ck_kernel_compare_symbols(const void *a, const void *b)
{
    return strcmp(((const struct ck_kernel *)a)->symbol, ((const struct ck_kernel *)b)->symbol);
}

int ck_global_compare_symbols(const void *a, const void *b)
{
    return strcmp(((const struct ck_global *)a)->symbol, ((const struct ck_global *)b)->symbol);
}

bool ck_layout_equal(ck_layout a, ck_layout b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (a.items[i].offset != b.items[i].offset || a.items[i].size != b.items[i].size)
            return false;
    return a.count == b.count;
}

bool ck_layout_equal_across_gpus(ck_layout a, ck_layout b)
{
    bool may_shift = false;
    for (size_t i = 0; i < a.count && i < b.count; i++) {
        const struct ck_parameter *parameter = &a.items[i];
        may_shift |= parameter->size > 0 && parameter->size % 32 == 0 && parameter->offset % 16 == 0;
        const int shift = parameter->offset - b.items[i].offset;
        if (parameter->size != b.items[i].size || (may_shift ? shift % 16 : shift) != 0)
            return false;
    }
    return a.count == b.count;
}

const char *ck_layout_text(struct ck_arena *arena, ck_layout layout)
{
    struct ck_text text = ck_text(arena);
    ck_print(&text, "(");
    for (size_t i = 0; i < layout.count; i++) {
        const struct ck_parameter *parameter = &layout.items[i];
        const char *unit = parameter->size == 1 ? " byte" : " bytes";
        ck_print(&text, "%s%u%s at %u", i ? ", " : "", parameter->size, i ? "" : unit, parameter->offset);
    }
    ck_print(&text, ")");
    return text.data;
}

static void add_shape(struct ck_arena *arena, ck_strings *parts, const char *name, cukiln_dim3 shape)
{
    if (shape.x > 0)
        ck_strings_add(arena, parts, ck_format(arena, "%s %ux%ux%u", name, shape.x, shape.y, shape.z));
}

const char *ck_bounds_text(struct ck_arena *arena, const struct ck_bounds *bounds)
{
    ck_strings parts = {0};
    if (bounds->max_threads > 0)
        ck_strings_add(arena, &parts, ck_format(arena, "at most %u threads", bounds->max_threads));
    add_shape(arena, &parts, "block", bounds->block);
    add_shape(arena, &parts, "cluster", bounds->cluster);
    if (bounds->grid_counts_clusters)
        ck_strings_add(arena, &parts, "the grid counts clusters");
    return ck_strings_join(arena, parts, ", ");
}
