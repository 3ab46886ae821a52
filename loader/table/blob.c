#include "table/blob.h"

#include "base/endian.h"
#include "base/version.h"
#include "codec/edits.h"
#include "codec/ptx_restore.h"
#include "table/kept_ptx.h"

#include <stdlib.h>
#include <zstd.h>

CK_MARK_PART("cukiln " CUKILN_VERSION);
CK_MARK_PART("zstd " ZSTD_VERSION_STRING);

enum {
    PADDING = 8,               /* the most zeros that follow an image */
    WORTH_A_THREAD = 512 << 10 /* in bytes of memory; less is unpacked about as soon as a thread starts */
};

struct link {
    const struct ck_blob *blob;
    const struct ck_part *part;
};

/* A part and its prefixes. Links are unpacked from the last back, to two places in turn. */
struct chain {
    struct link links[2 * (CK_MAX_PREFIX_DEPTH + 1)]; /* in its own area, and then in the partner */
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

static cukiln_status decompress(const struct ck_blob *blob, const struct ck_part *part,
                                struct ck_slice prefix, uint8_t *bytes, size_t size)
{
    const struct ck_source *source = &blob->source;
    if (part->codec == CK_CODEC_STORED)
        return part->packed_size == size && ck_source_read(source, part->offset, bytes, size)
                   ? CUKILN_OK
                   : CUKILN_ERROR_DAMAGED;

    cukiln_unpack_fn *unpack = part->codec == CK_CODEC_ZSTD ? unpack_zstd : blob->lzma;
    uint8_t *copy = source->bytes ? NULL : malloc((size_t)part->packed_size + 1);
    if (!source->bytes && !copy)
        return CUKILN_ERROR_OUT_OF_MEMORY;
    const uint8_t *start = copy ? copy : source->bytes + part->offset;
    const size_t checksum = part->has_checksum ? CK_PART_CHECKSUM_SIZE : 0;
    const cukiln_blob packed = {start + checksum, part->packed_size - checksum};
    cukiln_status status = CUKILN_ERROR_DAMAGED;
    if (unpack && (!copy || ck_source_read(source, part->offset, copy, part->packed_size)) &&
        (!checksum || ck_get32(ck_sha256(packed.bytes, packed.size).bytes) == ck_get32(start)))
        status = unpack(packed, (cukiln_blob){prefix.bytes, prefix.size}, bytes, size);
    free(copy);
    return status;
}

cukiln_status ck_part_unpack(const struct ck_blob *blob, const struct ck_part *part, struct ck_slice prefix,
                             uint8_t *bytes)
{
    if (part->edits_size == 0)
        return decompress(blob, part, prefix, bytes, part->size);
    uint8_t *edits = malloc(part->edits_size);
    cukiln_status status = edits ? decompress(blob, part, (struct ck_slice){0}, edits, part->edits_size)
                                 : CUKILN_ERROR_OUT_OF_MEMORY;
    if (!status && !ck_edits_apply((struct ck_slice){edits, part->edits_size}, prefix, bytes, part->size))
        status = CUKILN_ERROR_DAMAGED;
    free(edits);
    return status;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The reader has checked that the chain ends. False if it leads to a partner that has not been set. */
static bool follow_chain(const struct ck_blob *blob, size_t index, size_t role, struct chain *chain)
{
    *chain = (struct chain){0};
    while (blob) {
        const struct ck_payload *payload = &blob->payloads[index];
        const struct ck_part *part = &payload->parts[role];
        if (part->codec != CK_CODEC_SAME) {
            size_t *size = &chain->sizes[chain->length % 2];
            *size = larger(*size, part->size);
            chain->links[chain->length++] = (struct link){blob, part};
        }
        if (!part->uses_prefix)
            return true;
        index = part->from_partner ? payload->counterpart : payload->prefix;
        blob = part->from_partner ? blob->partner : blob;
    }
    return false;
}

uint64_t ck_unpacking_work(const struct ck_blob *blob, size_t count)
{
    uint64_t work = 0;
    for (size_t i = 0; i < count * CK_PARTS; i++) {
        struct chain chain;
        follow_chain(blob, i / CK_PARTS, i % CK_PARTS, &chain);
        for (const struct link *link = chain.links; link < chain.links + chain.length; link++)
            work += (uint64_t)link->part->size + link->part->edits_size + link->part->packed_size;
    }
    return work;
}

/* Returns the size of the memory needed. The even links of the code go where the code lies in the image.
 * Fresh pages cost more time than unpacking does, so one chain may borrow the image's room before that,
 * which stays free until it is restored. All else follows the image. The chains share no room. */
static size_t place_chains(const struct ck_payload *payload, size_t image_size, struct chain chains[CK_PARTS])
{
    struct chain *code = &chains[CK_PART_CODE];
    const bool has_code = code->sizes[0] > 0 || code->sizes[1] > 0;
    const bool code_borrows = code->sizes[1] > 0 && code->sizes[1] <= payload->code_offset;
    size_t end = larger(image_size, payload->code_offset + code->sizes[0]);
    code->places[0] = payload->code_offset;
    code->places[1] = code_borrows ? 0 : end;
    end += code_borrows ? 0 : code->sizes[1];

    struct chain *main_chain = &chains[CK_PART_MAIN];
    const size_t in_image = payload->transform == CK_TRANSFORM_NONE ? 0 : 1;
    const size_t wanted = main_chain->sizes[in_image];
    const bool main_borrows = !has_code || (!code_borrows && wanted <= payload->code_offset);
    main_chain->places[in_image] = main_borrows ? 0 : end;
    end = main_borrows ? larger(end, wanted) : end + wanted;
    main_chain->places[1 - in_image] = end;
    return end + main_chain->sizes[1 - in_image];
}

static cukiln_status unpack_chain(const struct chain *chain, uint8_t *memory)
{
    struct ck_slice prefix = {0};
    cukiln_status status = CUKILN_OK;
    for (size_t i = chain->length; !status && i-- > 0;) {
        uint8_t *bytes = memory + chain->places[i % 2];
        status = ck_part_unpack(chain->links[i].blob, chain->links[i].part, prefix, bytes);
        prefix = (struct ck_slice){bytes, chain->links[i].part->size};
    }
    return status;
}

/* What another thread may do while the code is unpacked. It must set no error message, since the library of
 * `cukiln link` has one message for all threads. */
struct main_job {
    const struct ck_memory *memory;
    const struct chain *chain;
    uint8_t *image;
    cukiln_status status;
};

static void map_and_unpack(void *argument)
{
    struct main_job *job = argument;
    ck_os_pages_map(job->memory->bytes, job->memory->size);
    job->status = unpack_chain(job->chain, job->image);
}

static cukiln_status unpack_chains(const struct chain chains[CK_PARTS], const struct ck_memory *memory,
                                   uint8_t *image)
{
    struct main_job job = {memory, &chains[CK_PART_MAIN], image, CUKILN_OK};
    struct ck_thread thread;
    const bool has_helper = memory->at_once && memory->size >= WORTH_A_THREAD &&
                            chains[CK_PART_CODE].sizes[0] > 0 && ck_os_processors() > 1 &&
                            ck_os_threads_start(&thread, 1, map_and_unpack, &job) == 1;
    if (memory->at_once && !has_helper)
        ck_os_pages_map(memory->bytes, memory->size);
    const cukiln_status status = unpack_chain(&chains[CK_PART_CODE], image);
    if (has_helper)
        ck_os_threads_join(&thread, 1);
    else if (!status)
        job.status = unpack_chain(job.chain, image);
    return status ? status : job.status;
}

static bool restore(const struct ck_payload *payload, const uint8_t *main_bytes, uint8_t *image,
                    uint32_t size)
{
    const struct ck_slice main_part = {main_bytes, payload->parts[CK_PART_MAIN].size};
    const struct ck_code_range code = {payload->code_offset, payload->parts[CK_PART_CODE].size};
    if (payload->transform == CK_TRANSFORM_REORDERED_CUBIN)
        ck_code_restore_order(image + code.offset, code.size);
    if (payload->transform >= CK_TRANSFORM_REORDERED_CUBIN)
        return ck_cubin_restore(main_part, code, image, size);
    return payload->transform == CK_TRANSFORM_NONE || ck_ptx_restore(main_part, image, size);
}

static cukiln_status unpack_image(const struct ck_blob *blob, size_t index, uint32_t size, size_t headroom,
                                  struct ck_memory *memory)
{
    const struct ck_payload *payload = &blob->payloads[index];
    struct chain chains[CK_PARTS];
    for (size_t role = 0; role < CK_PARTS; role++)
        if (!follow_chain(blob, index, role, &chains[role]))
            return CUKILN_ERROR_DAMAGED;
    if (!ck_memory_allocate(memory, headroom + place_chains(payload, size, chains) + PADDING))
        return CUKILN_ERROR_OUT_OF_MEMORY;
    uint8_t *image = memory->bytes + headroom;
    const cukiln_status status = unpack_chains(chains, memory, image);
    if (status)
        return status;
    if (!restore(payload, image + chains[CK_PART_MAIN].places[0], image, size))
        return CUKILN_ERROR_DAMAGED;
    memset(image + size, 0, PADDING);
    return CUKILN_OK;
}

static cukiln_status refuse_damage(const struct ck_area *area, const struct ck_artifact *artifact)
{
    return cukiln_fail(CUKILN_ERROR_DAMAGED,
                       "%s.%s of table \"%s\" is damaged%s: it does not unpack to its SHA-256 %s%s",
                       area->name, ck_artifact_label(artifact).text, area->table,
                       area->blob->has_partner ? ", or the area that it is packed against is" : "",
                       ck_hex(artifact->sha256).text, ck_source_advice(&area->blob->source));
}

static cukiln_status read_kept_ptx(const struct ck_area *area, const struct ck_artifact *ptx, size_t headroom,
                                   struct ck_memory *image)
{
    if (!ck_memory_allocate(image, headroom + ptx->size + PADDING))
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", area->name);
    memset(image->bytes + headroom + ptx->size, 0, PADDING);
    const cukiln_status status = ck_kept_ptx_read(area->blob->ptx_folder, area, ptx, image->bytes + headroom);
    if (status)
        ck_memory_free(image);
    return status;
}

cukiln_status ck_unpack_unverified(const struct ck_area *area, const struct ck_artifact *artifact,
                                   size_t headroom, struct ck_memory *image)
{
    if (!artifact->shipped && area->blob->ptx_folder)
        return read_kept_ptx(area, artifact, headroom, image);
    const cukiln_status status =
        unpack_image(area->blob, (size_t)(artifact - area->artifacts.items), artifact->size, headroom, image);
    if (status == CUKILN_OK)
        return status;
    ck_memory_free(image);
    if (status == CUKILN_ERROR_OUT_OF_MEMORY)
        return cukiln_fail(status, "no memory to unpack %s.%s (%u bytes)", area->name,
                           ck_artifact_label(artifact).text, artifact->size);
    return refuse_damage(area, artifact);
}

cukiln_status ck_verify(const struct ck_area *area, const struct ck_artifact *artifact, const uint8_t *bytes)
{
    return ck_digest_equal(ck_sha256(bytes, artifact->size), artifact->sha256)
               ? CUKILN_OK
               : refuse_damage(area, artifact);
}

cukiln_status ck_unpack(const struct ck_area *area, const struct ck_artifact *artifact,
                        struct ck_memory *image)
{
    cukiln_status status = ck_unpack_unverified(area, artifact, 0, image);
    if (!status)
        status = ck_verify(area, artifact, image->bytes);
    if (status)
        ck_memory_free(image);
    return status;
}
