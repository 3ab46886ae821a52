/* Apart from fatbin.c, since only the library of `cukiln link` needs it. */
#include "table/fatbin.h"

static cukiln_status unpack_one(const struct ck_area *area, const struct ck_artifact *artifact,
                                struct ck_memory *fatbin)
{
    *fatbin = (struct ck_memory){.at_once = true};
    const struct ck_slice header = artifact->fatbin_header;
    const cukiln_status status = ck_fatbin_unpack_unverified(area, artifact, header, fatbin);
    return status ? status : ck_verify(area, artifact, ck_fatbin_payload(fatbin, header));
}

static cukiln_status unpack_several(const struct ck_area *area, const struct ck_artifact *const *artifacts,
                                    size_t count, struct ck_memory *fatbin)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += artifacts[i]->fatbin_header.size + ck_fatbin_padded_size(artifacts[i]);
    *fatbin = (struct ck_memory){0};
    if (!ck_memory_allocate(fatbin, CK_FATBIN_HEADER_SIZE + size))
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
    ck_fatbin_put_start(fatbin->bytes, size);
    uint8_t *end = fatbin->bytes + CK_FATBIN_HEADER_SIZE;
    cukiln_status status = CUKILN_OK;
    for (size_t i = 0; !status && i < count; i++) {
        struct ck_memory one;
        const size_t entry_size = artifacts[i]->fatbin_header.size + ck_fatbin_padded_size(artifacts[i]);
        status = unpack_one(area, artifacts[i], &one);
        if (!status)
            memcpy(end, one.bytes + CK_FATBIN_HEADER_SIZE, entry_size);
        end += entry_size;
        ck_memory_free(&one);
    }
    return status;
}

cukiln_status ck_fatbin_unpack(const struct ck_area *area, const struct ck_artifact *const *artifacts,
                               size_t count, struct ck_memory *fatbin)
{
    const cukiln_status status =
        count == 1 ? unpack_one(area, artifacts[0], fatbin) : unpack_several(area, artifacts, count, fatbin);
    if (status)
        ck_memory_free(fatbin);
    return status;
}
