#include "table/fatbin.h"

#include "base/endian.h"

#include <stdlib.h>
#include <string.h>

bool ck_fatbin_append(struct ck_memory *fatbin, struct ck_slice header, const struct ck_artifact *artifact,
                      const uint8_t *bytes)
{
    const size_t with_nul = (size_t)artifact->size + (artifact->kind == CUKILN_KIND_PTX);
    const size_t padded = (with_nul + CK_FATBIN_ALIGNMENT - 1) / CK_FATBIN_ALIGNMENT * CK_FATBIN_ALIGNMENT;
    const size_t start = fatbin->bytes ? fatbin->size : CK_FATBIN_HEADER_SIZE;
    const size_t size = start + header.size + padded;
    uint8_t *grown = realloc(fatbin->bytes, size);
    if (!grown)
        return false;
    *fatbin = (struct ck_memory){.bytes = grown, .size = size};
    memcpy(grown, CK_FATBIN_START, CK_FATBIN_ENTRIES_SIZE);
    ck_put((char *)grown + CK_FATBIN_ENTRIES_SIZE, size - CK_FATBIN_HEADER_SIZE, sizeof(uint64_t));

    uint8_t *entry = memcpy(grown + start, header.bytes, header.size);
    ck_put((char *)entry + CK_ENTRY_HEADER_SIZE, header.size, sizeof(uint32_t));
    ck_put((char *)entry + CK_ENTRY_PADDED_SIZE, padded, sizeof(uint64_t));
    memcpy(entry + header.size, bytes, artifact->size);
    memset(entry + header.size + artifact->size, 0, padded - artifact->size);
    return true;
}

cukiln_status ck_fatbin_unpack(const struct ck_area *area, const struct ck_artifact *const *artifacts,
                               size_t count, struct ck_memory *fatbin)
{
    *fatbin = (struct ck_memory){.bytes = calloc(1, CK_FATBIN_HEADER_SIZE), .size = CK_FATBIN_HEADER_SIZE};
    if (!fatbin->bytes)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
    memcpy(fatbin->bytes, CK_FATBIN_START, CK_FATBIN_ENTRIES_SIZE);
    cukiln_status status = CUKILN_OK;
    for (size_t i = 0; !status && i < count; i++) {
        struct ck_memory image = {.at_once = true};
        status = ck_unpack(area, artifacts[i], &image);
        if (!status && !ck_fatbin_append(fatbin, artifacts[i]->fatbin_header, artifacts[i], image.bytes))
            status = cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
        ck_memory_free(&image);
    }
    if (status)
        ck_memory_free(fatbin);
    return status;
}
