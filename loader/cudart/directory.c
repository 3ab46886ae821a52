#include "cudart/directory.h"

#include "table/reader.h"

/* Only a table that needs this codec is linked with it. */
__attribute__((weak, visibility("hidden"))) cukiln_unpack_fn ck_cudart_lzma_unpack;

static cukiln_status refuse(struct ck_area *area)
{
    ck_area_free(area);
    cukiln_fail(CUKILN_ERROR_DAMAGED, "the table is damaged: a module's reference does not lead to its area");
    return CUKILN_ERROR_DAMAGED;
}

cukiln_status ck_directory_open(uint32_t position, struct ck_area *area)
{
    *area = (struct ck_area){0};
    if (position >= ck_directory.area_count || ck_directory.areas[position].offset >= ck_directory.size)
        return refuse(area);
    const struct ck_directory_entry *entry = &ck_directory.areas[position];
    const uint8_t *blob = (const uint8_t *)&ck_directory + entry->offset;
    const cukiln_status status =
        ck_area_open(ck_source_in_memory(blob, ck_directory.size - entry->offset), area);
    if (status)
        return status;
    area->blob->lzma = ck_cudart_lzma_unpack;
    return area->position == position && ck_reference_key(area->name) == entry->key ? CUKILN_OK
                                                                                    : refuse(area);
}

cukiln_status ck_directory_find(uint64_t key, struct ck_area *area)
{
    uint32_t position = 0;
    while (position < ck_directory.area_count && ck_directory.areas[position].key != key)
        position++;
    return ck_directory_open(position, area);
}

cukiln_status ck_directory_open_partner(const struct ck_area *area, struct ck_area *partner)
{
    *partner = (struct ck_area){0};
    if (!area->blob->has_partner)
        return CUKILN_OK;
    const cukiln_status status = ck_directory_open(area->blob->partner_position, partner);
    return status ? status : ck_area_set_partner(area, partner);
}
