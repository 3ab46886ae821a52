#include "table/reader.h"

#include "table/format1.h"

#include <stdlib.h>

cukiln_status ck_format_check(uint32_t format)
{
    if (format == CK_FORMAT_1)
        return CUKILN_OK;
    return cukiln_fail(CUKILN_ERROR_FORMAT,
                       "the table has format %u, and this cukiln reads format %d: use a later cukiln", format,
                       CK_FORMAT_1);
}

cukiln_status ck_area_read(struct ck_source source, struct ck_area *area)
{
    *area = (struct ck_area){0};
    uint8_t header[CK_HEADER_SIZE];
    if (!ck_source_read(&source, 0, header, sizeof header) || !ck_header_valid(header)) {
        cukiln_fail(CUKILN_ERROR_DAMAGED, "an area is damaged: its header does not match its checksum");
        return CUKILN_ERROR_DAMAGED;
    }
    cukiln_status status = ck_format_check(ck_get32(header + CK_HEADER_FORMAT));
    if (!status)
        status = ck_format1_read(header, source, area);
    if (status)
        ck_area_free(area);
    return status;
}

/* A reader makes two allocations: the blob with the strings after it, and the payloads with the other lists.
 */
void ck_area_free(struct ck_area *area)
{
    if (area->blob)
        free(area->blob->payloads);
    free(area->blob);
    *area = (struct ck_area){0};
}
