#include "table/fatbin.h"

#include "base/endian.h"

#include <string.h>

static size_t padded_size(const struct ck_artifact *artifact)
{
    const size_t with_nul = (size_t)artifact->size + (artifact->kind == CUKILN_KIND_PTX);
    return (with_nul + CK_FATBIN_ALIGNMENT - 1) / CK_FATBIN_ALIGNMENT * CK_FATBIN_ALIGNMENT;
}

static void put_start(uint8_t *fatbin, size_t entries_size)
{
    memcpy(fatbin, CK_FATBIN_START, CK_FATBIN_ENTRIES_SIZE);
    ck_put((char *)fatbin + CK_FATBIN_ENTRIES_SIZE, entries_size, sizeof(uint64_t));
}

cukiln_status ck_fatbin_unpack_unverified(const struct ck_area *area, const struct ck_artifact *artifact,
                                          struct ck_slice header, struct ck_memory *fatbin)
{
    const cukiln_status status =
        ck_unpack_unverified(area, artifact, CK_FATBIN_HEADER_SIZE + header.size, fatbin);
    if (status)
        return status;
    put_start(fatbin->bytes, header.size + padded_size(artifact));
    char *entry = memcpy(fatbin->bytes + CK_FATBIN_HEADER_SIZE, header.bytes, header.size);
    ck_put(entry + CK_ENTRY_HEADER_SIZE, header.size, sizeof(uint32_t));
    ck_put(entry + CK_ENTRY_PADDED_SIZE, padded_size(artifact), sizeof(uint64_t));
    return status;
}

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
        size += artifacts[i]->fatbin_header.size + padded_size(artifacts[i]);
    *fatbin = (struct ck_memory){0};
    if (!ck_memory_allocate(fatbin, CK_FATBIN_HEADER_SIZE + size))
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
    put_start(fatbin->bytes, size);
    uint8_t *end = fatbin->bytes + CK_FATBIN_HEADER_SIZE;
    cukiln_status status = CUKILN_OK;
    for (size_t i = 0; !status && i < count; i++) {
        struct ck_memory one;
        const size_t entry_size = artifacts[i]->fatbin_header.size + padded_size(artifacts[i]);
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
