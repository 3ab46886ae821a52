#include "table/fatbin.h"

cukiln_status ck_fatbin_unpack_unverified(const struct ck_area *area, const struct ck_artifact *artifact,
                                          struct ck_slice header, struct ck_memory *fatbin)
{
    const cukiln_status status =
        ck_unpack_unverified(area, artifact, CK_FATBIN_HEADER_SIZE + header.size, fatbin);
    if (status)
        return status;
    ck_fatbin_put_start(fatbin->bytes, header.size + ck_fatbin_padded_size(artifact));
    char *entry = memcpy(fatbin->bytes + CK_FATBIN_HEADER_SIZE, header.bytes, header.size);
    ck_put(entry + CK_ENTRY_HEADER_SIZE, header.size, sizeof(uint32_t));
    ck_put(entry + CK_ENTRY_PADDED_SIZE, ck_fatbin_padded_size(artifact), sizeof(uint64_t));
    return status;
}
