#include "table/table.h"

#include "base/endian.h"

#include <string.h>

struct ck_digest ck_table_digest(const struct ck_table *table)
{
    struct ck_hasher hasher = ck_hasher();
    CK_EACH (const struct ck_area, area, table->areas)
        ck_hash_bytes(&hasher, area->digest.bytes, sizeof area->digest.bytes);
    return ck_hash_end(&hasher);
}

static struct ck_hasher hash_names(const struct ck_area *area)
{
    struct ck_hasher hasher = ck_hasher();
    ck_hash_string(&hasher, area->table);
    ck_hash_string(&hasher, area->name);
    return hasher;
}

cukiln_area ck_area_handle(const struct ck_area *area)
{
    struct ck_hasher hasher = hash_names(area);
    return (cukiln_area){area->position, ck_get32(ck_hash_end(&hasher).bytes)};
}

cukiln_kernel ck_kernel_handle(const struct ck_area *area, const struct ck_kernel *kernel)
{
    struct ck_hasher hasher = hash_names(area);
    ck_hash_string(&hasher, kernel->name);
    CK_EACH (const struct ck_parameter, parameter, kernel->layout) {
        const uint8_t bytes[] = {(uint8_t)parameter->offset, (uint8_t)(parameter->offset >> 8),
                                 (uint8_t)parameter->size, (uint8_t)(parameter->size >> 8)};
        ck_hash_bytes(&hasher, bytes, sizeof bytes);
    }
    /* Two parameters of one size may have changed places. Format 1 has no types, so its handles are as ever.
     */
    CK_EACH (const struct ck_parameter, parameter, kernel->layout)
        if (parameter->type)
            ck_hash_string(&hasher, parameter->type);
    const uint32_t index = (uint32_t)(kernel - area->kernels.items);
    return (cukiln_kernel){area->position, index, ck_get64(ck_hash_end(&hasher).bytes)};
}

cukiln_identity ck_identity(const struct ck_area *area, const struct ck_artifact *artifact)
{
    cukiln_identity identity = {
        .area = ck_area_handle(area), .tier = artifact->tier, .kind = artifact->kind, .sm = artifact->sm};
    memcpy(identity.sha256, artifact->sha256.bytes, sizeof identity.sha256);
    const struct ck_artifact *ptx = ck_area_find_ptx(area, artifact->tier);
    if (ptx)
        memcpy(identity.ptx_sha256, ptx->sha256.bytes, sizeof identity.ptx_sha256);
    return identity;
}
