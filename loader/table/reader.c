#include "table/reader.h"

#include "table/format1.h"
#include "table/format2.h"

#include <stdlib.h>

cukiln_status ck_format_check(uint32_t format)
{
    if (format >= CK_FORMAT_1 && format <= CK_FORMAT_3)
        return CUKILN_OK;
    return cukiln_fail(CUKILN_ERROR_FORMAT,
                       "the table has format %u, and this cukiln reads formats 1 to 3: use a later cukiln",
                       format);
}

static cukiln_status refuse(const char *fault, uint32_t position, uint32_t area_count, const char *table)
{
    if (fault == ck_fault_no_memory)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "%s", fault);
    const bool is_later = fault == ck_fault_later_format;
    return cukiln_fail(is_later ? CUKILN_ERROR_FORMAT : CUKILN_ERROR_DAMAGED,
                       "area %u of %u of table \"%s\" %s: %s", position + 1, area_count, table,
                       is_later ? "cannot be read" : "is damaged", fault);
}

static const char *read_blob(const uint8_t *header, struct ck_source source, struct ck_area *area)
{
    const char *fault = ck_read_header(header, source, area);
    if (!fault)
        fault = area->format == CK_FORMAT_1 ? ck_format1_read(area) : ck_format2_read(area);
    if (fault)
        return fault;
    return ck_name_valid(area->name) ? ck_check_prefixes(area) : "the area's name is not an identifier";
}

cukiln_status ck_area_open(struct ck_source source, struct ck_area *area)
{
    *area = (struct ck_area){0};
    uint8_t header[CK_HEADER_SIZE];
    if (!ck_source_read(&source, 0, header, sizeof header) || !ck_header_valid(header)) {
        cukiln_fail(CUKILN_ERROR_DAMAGED, "an area is damaged: its header does not match its checksum");
        return CUKILN_ERROR_DAMAGED;
    }
    cukiln_status status = ck_format_check(ck_get32(header + CK_HEADER_FORMAT));
    if (status)
        return status;
    const char *table = (const char *)header + CK_HEADER_TABLE_NAME;
    if (table[CK_MAX_NAME] != '\0' || !ck_name_valid(table))
        return cukiln_fail(CUKILN_ERROR_DAMAGED, "an area is damaged: the table's name is not an identifier");

    const char *fault = read_blob(header, source, area);
    if (!fault)
        return CUKILN_OK;
    status = refuse(fault, area->position, ck_get32(header + CK_HEADER_AREA_COUNT), table);
    ck_area_free(area);
    return status;
}

cukiln_status ck_area_read_index(struct ck_area *area)
{
    struct ck_blob *blob = area->blob;
    const char *fault = blob->index.memory.bytes ? NULL : ck_format2_read_index(area);
    if (!fault)
        return CUKILN_OK;
    ck_memory_free(&blob->index.memory);
    const cukiln_status status = refuse(fault, area->position, blob->area_count, area->table);
    return cukiln_fail(status, "%s%s", cukiln_error_message(), ck_source_advice(&blob->source));
}

static bool find_counterparts(const struct ck_area *area, const struct ck_area *partner)
{
    for (size_t i = 0; i < area->artifacts.count * CK_PARTS; i++) {
        struct ck_payload *payload = &area->blob->payloads[i / CK_PARTS];
        const struct ck_part *part = &payload->parts[i % CK_PARTS];
        if (!part->from_partner)
            continue;
        const struct ck_artifact *found =
            ck_area_find_artifact(partner, &area->artifacts.items[i / CK_PARTS]);
        if (!found || !found->shipped)
            return false;
        payload->counterpart = (uint32_t)(found - partner->artifacts.items);
        if (part->codec == CK_CODEC_SAME &&
            part->size != partner->blob->payloads[payload->counterpart].parts[i % CK_PARTS].size)
            return false;
    }
    return true;
}

cukiln_status ck_area_set_partner(const struct ck_area *area, const struct ck_area *partner)
{
    struct ck_blob *blob = area->blob;
    const char *fault = "the area that it is packed against is missing, or is another";
    if (partner && partner->blob->has_partner) {
        fault = "the area that it is packed against is itself packed against one";
    } else if (partner && partner->blob->packing_checksum == blob->partner_checksum &&
               find_counterparts(area, partner)) {
        blob->partner = partner->blob;
        if (ck_unpacking_work(blob, area->artifacts.count) <= blob->source.size * CK_MAX_WORK)
            return CUKILN_OK;
        fault = "it claims artifacts larger than the limit";
    }
    blob->partner = NULL;
    return refuse(fault, area->position, blob->area_count, area->table);
}

cukiln_status ck_table_set_partners(const struct ck_table *table)
{
    cukiln_status status = CUKILN_OK;
    CK_EACH (const struct ck_area, area, table->areas) {
        const uint32_t position = area->blob->partner_position;
        if (!status && area->blob->has_partner)
            status = ck_area_set_partner(area, position < table->areas.count ? &table->areas.items[position]
                                                                             : NULL);
    }
    return status;
}

void ck_area_free(struct ck_area *area)
{
    if (area->blob) {
        ck_memory_free(&area->blob->index.memory);
        free(area->blob->payloads); /* the artifacts and the tiers follow them */
    }
    free(area->blob); /* the contents follow it */
    *area = (struct ck_area){0};
}
