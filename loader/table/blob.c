#include "table/blob.h"

#include "base/endian.h"
#include "codec/cubin_restore.h"
#include "codec/ptx_restore.h"

#include <stdlib.h>
#include <zstd.h>

/* A part and its prefixes. Links are unpacked from the last back, to two places in turn. */
struct chain {
    const struct ck_part *links[CK_MAX_PREFIX_DEPTH + 1];
    size_t length;
    size_t sizes[2];  /* of the largest even link, and of the largest odd one */
    size_t places[2]; /* where those go, as offsets in the image's memory */
};

bool ck_memory_allocate(struct ck_memory *memory, size_t size)
{
    memory->size = size + 1;
    memory->bytes = memory->at_once ? ck_os_pages_allocate(memory->size) : malloc(memory->size);
    return memory->bytes != NULL;
}

void ck_memory_free(struct ck_memory *memory)
{
    if (memory->bytes && memory->at_once)
        ck_os_pages_free(memory->bytes, memory->size);
    else
        free(memory->bytes);
    memory->bytes = NULL;
}

static cukiln_status unpack_zstd(cukiln_blob packed, cukiln_blob prefix, void *bytes, size_t size)
{
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    if (!zstd)
        return CUKILN_ERROR_OUT_OF_MEMORY;
    /* zstd itself would pass over a skippable frame, in which anything could hide. */
    const bool unpacked = packed.size >= 4 && ck_get32(packed.bytes) == ZSTD_MAGICNUMBER &&
                          ZSTD_findFrameCompressedSize(packed.bytes, packed.size) == packed.size &&
                          !ZSTD_isError(ZSTD_DCtx_refPrefix(zstd, prefix.bytes, prefix.size)) &&
                          ZSTD_decompressDCtx(zstd, bytes, size, packed.bytes, packed.size) == size;
    ZSTD_freeDCtx(zstd);
    return unpacked ? CUKILN_OK : CUKILN_ERROR_DAMAGED;
}

cukiln_status ck_part_unpack(const struct ck_blob *blob, const struct ck_part *part, struct ck_slice prefix,
                             uint8_t *bytes)
{
    const struct ck_source *source = &blob->source;
    if (part->codec == CK_CODEC_STORED)
        return part->packed_size == part->size && ck_source_read(source, part->offset, bytes, part->size)
                   ? CUKILN_OK
                   : CUKILN_ERROR_DAMAGED;

    cukiln_unpack_fn *unpack = part->codec == CK_CODEC_ZSTD ? unpack_zstd : blob->lzma;
    uint8_t *copy = source->bytes ? NULL : malloc((size_t)part->packed_size + 1);
    if (!source->bytes && !copy)
        return CUKILN_ERROR_OUT_OF_MEMORY;
    const cukiln_blob packed = {copy ? copy : source->bytes + part->offset, part->packed_size};
    cukiln_status status = CUKILN_ERROR_DAMAGED;
    if (unpack && (!copy || ck_source_read(source, part->offset, copy, part->packed_size)))
        status = unpack(packed, (cukiln_blob){prefix.bytes, prefix.size}, bytes, part->size);
    free(copy);
    return status;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The reader has checked that the chain ends. */
static void follow_chain(const struct ck_blob *blob, const struct ck_payload *payload, enum ck_part_role role,
                         struct chain *chain)
{
    for (;; payload = &blob->payloads[payload->prefix]) {
        const struct ck_part *part = &payload->parts[role];
        if (part->codec != CK_CODEC_SAME) {
            size_t *size = &chain->sizes[chain->length % 2];
            *size = larger(*size, part->size);
            chain->links[chain->length++] = part;
        }
        if (!part->uses_prefix)
            return;
    }
}

/* Fresh pages cost more time than unpacking does, so the image lends its room to the prefixes until it is
 * restored. The main part is unpacked first, and then the code. Returns the size of the memory needed. */
static size_t place_chains(const struct ck_payload *payload, size_t image_size, struct chain chains[CK_PARTS])
{
    struct chain *main_chain = &chains[CK_PART_MAIN];
    struct chain *code = &chains[CK_PART_CODE];
    const size_t in_image = payload->transform == CK_TRANSFORM_NONE ? 0 : 1;
    size_t end = larger(image_size, main_chain->sizes[in_image]);
    end = larger(end, payload->code_offset + code->sizes[0]);
    main_chain->places[1 - in_image] = end;
    end += main_chain->sizes[1 - in_image];

    code->places[0] = payload->code_offset;
    if (code->sizes[1] <= payload->code_offset)
        return end;
    code->places[1] = end;
    return end + code->sizes[1];
}

static cukiln_status unpack_chain(const struct ck_blob *blob, const struct chain *chain, uint8_t *memory)
{
    struct ck_slice prefix = {0};
    cukiln_status status = CUKILN_OK;
    for (size_t i = chain->length; !status && i-- > 0;) {
        uint8_t *bytes = memory + chain->places[i % 2];
        status = ck_part_unpack(blob, chain->links[i], prefix, bytes);
        prefix = (struct ck_slice){bytes, chain->links[i]->size};
    }
    return status;
}

static bool restore(const struct ck_payload *payload, const uint8_t *main_bytes, uint8_t *image,
                    uint32_t size)
{
    const struct ck_slice main_part = {main_bytes, payload->parts[CK_PART_MAIN].size};
    const struct ck_code_range code = {payload->code_offset, payload->parts[CK_PART_CODE].size};
    if (payload->transform == CK_TRANSFORM_CUBIN)
        return ck_cubin_restore(main_part, code, image, size);
    return payload->transform == CK_TRANSFORM_NONE || ck_ptx_restore(main_part, image, size);
}

static cukiln_status unpack_image(const struct ck_blob *blob, const struct ck_payload *payload,
                                  const struct ck_artifact *artifact, struct ck_memory *image)
{
    struct chain chains[CK_PARTS] = {0};
    follow_chain(blob, payload, CK_PART_MAIN, &chains[CK_PART_MAIN]);
    follow_chain(blob, payload, CK_PART_CODE, &chains[CK_PART_CODE]);
    if (!ck_memory_allocate(image, place_chains(payload, artifact->size, chains)))
        return CUKILN_ERROR_OUT_OF_MEMORY;
    for (size_t role = 0; role < CK_PARTS; role++) {
        const cukiln_status status = unpack_chain(blob, &chains[role], image->bytes);
        if (status)
            return status;
    }
    if (!restore(payload, image->bytes + chains[CK_PART_MAIN].places[0], image->bytes, artifact->size) ||
        !ck_digest_equal(ck_sha256(image->bytes, artifact->size), artifact->sha256))
        return CUKILN_ERROR_DAMAGED;
    image->bytes[artifact->size] = '\0';
    return CUKILN_OK;
}

cukiln_status ck_unpack(const struct ck_area *area, const struct ck_artifact *artifact,
                        struct ck_memory *image)
{
    const struct ck_payload *payload = &area->blob->payloads[artifact - area->artifacts.items];
    const cukiln_status status = unpack_image(area->blob, payload, artifact, image);
    if (status == CUKILN_OK)
        return status;
    ck_memory_free(image);
    const struct ck_label label = ck_artifact_label(artifact);
    if (status == CUKILN_ERROR_OUT_OF_MEMORY)
        return cukiln_fail(status, "no memory to unpack %s.%s (%u bytes)", area->name, label.text,
                           artifact->size);
    return cukiln_fail(status, "%s.%s of table \"%s\" is damaged: it does not unpack to its SHA-256 %s%s",
                       area->name, label.text, area->table, ck_hex(artifact->sha256).text,
                       ck_source_advice(&area->blob->source));
}
