#include "table/blob.h"

#include "base/endian.h"

#include <stdlib.h>
#include <zstd.h>

struct image {
    uint8_t *bytes;
    size_t size;
};

static bool decompress(ZSTD_DCtx *zstd, const uint8_t *packed, size_t size, struct image prefix,
                       struct image out)
{
    /* zstd itself would pass over a skippable frame, in which anything could hide. */
    return size >= 4 && ck_get32(packed) == ZSTD_MAGICNUMBER &&
           ZSTD_findFrameCompressedSize(packed, size) == size &&
           !ZSTD_isError(ZSTD_DCtx_refPrefix(zstd, prefix.bytes, prefix.size)) &&
           ZSTD_decompressDCtx(zstd, out.bytes, out.size, packed, size) == out.size;
}

static cukiln_status expand(ZSTD_DCtx *zstd, const struct ck_source *source, struct ck_payload payload,
                            struct image prefix, struct image out)
{
    bool expanded;
    if (payload.packing == CK_PACKING_STORED) {
        expanded = payload.size == out.size && ck_source_read(source, payload.offset, out.bytes, out.size);
    } else if (source->bytes) {
        expanded = decompress(zstd, source->bytes + payload.offset, payload.size, prefix, out);
    } else {
        uint8_t *packed = malloc((size_t)payload.size + 1);
        if (!packed)
            return CUKILN_ERROR_OUT_OF_MEMORY;
        expanded = ck_source_read(source, payload.offset, packed, payload.size) &&
                   decompress(zstd, packed, payload.size, prefix, out);
        free(packed);
    }
    return expanded ? CUKILN_OK : CUKILN_ERROR_DAMAGED;
}

/* Expands the artifact's prefixes from the deepest up, holding two images at a time. */
static cukiln_status expand_chain(ZSTD_DCtx *zstd, const struct ck_area *area, size_t index,
                                  struct image *image)
{
    const struct ck_payload *payloads = area->blob->payloads;
    size_t chain[CK_MAX_PREFIX_DEPTH + 1] = {index};
    size_t length = 1;
    while (payloads[index].packing == CK_PACKING_ZSTD_PREFIX) {
        index = payloads[index].prefix;
        chain[length++] = index;
    }

    while (length-- > 0) {
        const struct image prefix = *image;
        image->size = area->artifacts.items[chain[length]].size;
        image->bytes = malloc(image->size + 1);
        cukiln_status status = CUKILN_ERROR_OUT_OF_MEMORY;
        if (image->bytes)
            status = expand(zstd, &area->blob->source, payloads[chain[length]], prefix, *image);
        free(prefix.bytes);
        if (status)
            return status;
        image->bytes[image->size] = '\0';
    }
    return CUKILN_OK;
}

cukiln_status ck_unpack(const struct ck_area *area, const struct ck_artifact *artifact, uint8_t **image)
{
    const size_t index = (size_t)(artifact - area->artifacts.items);
    struct image out = {0};
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    cukiln_status status = zstd ? expand_chain(zstd, area, index, &out) : CUKILN_ERROR_OUT_OF_MEMORY;
    ZSTD_freeDCtx(zstd);
    if (status == CUKILN_OK && !ck_digest_equal(ck_sha256(out.bytes, out.size), artifact->sha256))
        status = CUKILN_ERROR_DAMAGED;

    *image = status == CUKILN_OK ? out.bytes : NULL;
    if (status == CUKILN_OK)
        return status;
    free(out.bytes);
    if (status == CUKILN_ERROR_OUT_OF_MEMORY)
        return cukiln_fail(status, "no memory to unpack %s.%s (%u bytes)", area->name,
                           ck_artifact_label(artifact).text, artifact->size);
    return cukiln_fail(status, "%s.%s of table \"%s\" is damaged: it does not unpack to its SHA-256 %s%s",
                       area->name, ck_artifact_label(artifact).text, area->table,
                       ck_hex(artifact->sha256).text,
                       area->blob->source.bytes ? "" : "; was its file overwritten while open?");
}
