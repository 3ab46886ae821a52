#include "table/unpack.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

struct image {
    uint8_t *bytes;
    size_t size;
};

static bool expand(ZSTD_DCtx *zstd, const struct ck_blob *blob, struct ck_payload payload,
                   struct image prefix, struct image out)
{
    const uint8_t *packed = blob->bytes + payload.offset;
    if (payload.packing == CK_PACKING_STORED) {
        if (payload.size != out.size)
            return false;
        memcpy(out.bytes, packed, out.size);
        return true;
    }
    /* zstd itself would pass over a skippable frame, in which anything could hide. */
    return payload.size >= 4 && ck_get32(packed) == ZSTD_MAGICNUMBER &&
           ZSTD_findFrameCompressedSize(packed, payload.size) == payload.size &&
           !ZSTD_isError(ZSTD_DCtx_refPrefix(zstd, prefix.bytes, prefix.size)) &&
           ZSTD_decompressDCtx(zstd, out.bytes, out.size, packed, payload.size) == out.size;
}

/* Expands the artifact's prefixes from the deepest up, holding two images at a time. */
static cukiln_status expand_chain(ZSTD_DCtx *zstd, const struct ck_blob *blob, uint32_t index,
                                  struct image *image)
{
    uint32_t chain[CK_MAX_PREFIX_DEPTH + 1] = {index};
    size_t length = 1;
    for (struct ck_payload link = ck_blob_payload(blob, index); link.packing == CK_PACKING_ZSTD_PREFIX;
         link = ck_blob_payload(blob, link.prefix))
        chain[length++] = link.prefix;

    while (length-- > 0) {
        const struct image prefix = *image;
        image->size = ck_blob_artifact(blob, chain[length]).size;
        image->bytes = malloc(image->size + 1);
        const bool expanded =
            image->bytes && expand(zstd, blob, ck_blob_payload(blob, chain[length]), prefix, *image);
        free(prefix.bytes);
        if (!expanded)
            return image->bytes ? CUKILN_ERROR_DAMAGED : CUKILN_ERROR_OUT_OF_MEMORY;
        image->bytes[image->size] = '\0';
    }
    return CUKILN_OK;
}

cukiln_status ck_unpack(const struct ck_blob *blob, uint32_t index, uint8_t **image)
{
    const struct ck_artifact artifact = ck_blob_artifact(blob, index);
    struct image out = {0};
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    cukiln_status status = zstd ? expand_chain(zstd, blob, index, &out) : CUKILN_ERROR_OUT_OF_MEMORY;
    ZSTD_freeDCtx(zstd);
    if (status == CUKILN_OK && !ck_digest_equal(ck_sha256(out.bytes, out.size), artifact.sha256))
        status = CUKILN_ERROR_DAMAGED;

    *image = status == CUKILN_OK ? out.bytes : NULL;
    if (status == CUKILN_OK)
        return status;
    free(out.bytes);
    if (status == CUKILN_ERROR_OUT_OF_MEMORY)
        return cukiln_fail(status, "no memory to unpack %s.%s (%u bytes)", blob->area,
                           ck_artifact_label(&artifact).text, artifact.size);
    return cukiln_fail(status, "%s.%s of table \"%s\" is damaged: it does not unpack to its SHA-256 %s",
                       blob->area, ck_artifact_label(&artifact).text, blob->table,
                       ck_hex(artifact.sha256).text);
}
