#include "pack/artifact.h"

#include "pack/cubin_transform.h"
#include "pack/lzma_pack.h"
#include "pack/prefixes.h"
#include "pack/ptx_transform.h"
#include "pack/zstd_pack.h"
#include "table/format2.h"

#include <lzma.h>
#include <string.h>
#include <zstd.h>

_Static_assert((int)CK_DEEPEST_PREFIX <= (int)CK_MAX_PREFIX_DEPTH, "a reader would refuse such chains");

struct transformed {
    enum ck_transform transform;
    struct ck_slice parts[CK_PARTS];
    uint32_t code_offset;
};

const int32_t *ck_area_prefixes(struct ck_arena *arena, const struct ck_area *area)
{
    const size_t count = area->artifacts.count;
    int32_t *prefixes = ck_alloc(arena, count, sizeof *prefixes);
    int32_t *shipped = ck_alloc(arena, count, sizeof *shipped);
    struct ck_prefix_choice *choices = ck_alloc(arena, count, sizeof *choices);
    int32_t shipped_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct ck_artifact *artifact = &area->artifacts.items[i];
        prefixes[i] = CK_NO_PREFIX;
        if (!artifact->shipped)
            continue;
        shipped[shipped_count] = (int32_t)i;
        choices[shipped_count++] = (struct ck_prefix_choice){.is_cubin = artifact->kind == CUKILN_KIND_CUBIN,
                                                             .is_tegra = ck_sm_is_tegra(artifact->sm),
                                                             .sm = artifact->sm};
    }
    ck_choose_prefixes(choices, shipped_count);
    for (int32_t i = 0; i < shipped_count; i++)
        if (choices[i].prefix != CK_NO_PREFIX)
            prefixes[shipped[i]] = shipped[choices[i].prefix];
    return prefixes;
}

void ck_hash_packer(struct ck_hasher *hasher, enum ck_compression compression)
{
    const unsigned settings[] = {CK_FORMAT_3, compression, ZSTD_versionNumber(), lzma_version_number()};
    ck_hash_bytes(hasher, settings, sizeof settings);
}

/* This depends on the bytes alone, so an artifact is transformed alike as itself and as another's prefix. */
static struct transformed transform(struct ck_arena *arena, struct ck_slice image)
{
    const struct transformed plain = {CK_TRANSFORM_NONE, {image}, 0};
    struct transformed result = plain;
    struct ck_cubin_parts cubin;
    struct ck_slice tokens;
    if (ck_cubin_transform(arena, image, &cubin))
        result = (struct transformed){CK_TRANSFORM_CUBIN, {cubin.script, cubin.code}, cubin.range.offset};
    else if (ck_ptx_transform(arena, image, &tokens))
        result = (struct transformed){CK_TRANSFORM_PTX, {tokens}, 0};
    return result.parts[CK_PART_MAIN].size <= ck_largest_main_part((uint32_t)image.size) ? result : plain;
}

/* Returns the packed bytes, and describes them in `part`. */
static struct ck_slice pack_part(struct ck_arena *arena, struct ck_slice bytes, struct ck_slice prefix,
                                 enum ck_compression compression, enum ck_lzma_model model,
                                 struct ck_part *part)
{
    struct ck_slice packed = {0};
    *part = (struct ck_part){.size = (uint32_t)bytes.size, .codec = CK_CODEC_STORED};
    if (bytes.size == 0)
        return packed;
    part->uses_prefix = prefix.size > 0;
    if (bytes.size == prefix.size && memcmp(bytes.bytes, prefix.bytes, bytes.size) == 0) {
        part->codec = CK_CODEC_SAME;
    } else if (compression == CK_COMPRESS_SMALLEST) {
        part->codec = CK_CODEC_LZMA;
        packed = ck_lzma_pack(arena, bytes, prefix, model);
    } else {
        part->codec = CK_CODEC_ZSTD;
        const enum ck_zstd_level level = compression == CK_COMPRESS_BEST ? CK_ZSTD_BEST : CK_ZSTD_FAST;
        packed = ck_zstd_pack(arena, bytes, prefix, level, &part->uses_prefix);
    }
    part->packed_size = (uint32_t)packed.size;
    return packed;
}

struct ck_packed_artifact ck_pack_artifact(struct ck_arena *arena, struct ck_bytes image,
                                           struct ck_bytes prefix, enum ck_compression compression)
{
    static const enum ck_lzma_model models[CK_PARTS] = {CK_LZMA_BYTES, CK_LZMA_INSTRUCTIONS};
    if (compression == CK_COMPRESS_NONE)
        return ck_store_artifact(image);
    const struct transformed own = transform(arena, ck_slice_of(image));
    const struct transformed other = transform(arena, ck_slice_of(prefix));
    struct ck_packed_artifact packed = {
        .payload = {.transform = own.transform, .code_offset = own.code_offset}};
    for (size_t role = 0; role < CK_PARTS; role++)
        packed.parts[role] = pack_part(arena, own.parts[role], other.parts[role], compression, models[role],
                                       &packed.payload.parts[role]);
    return packed;
}

struct ck_packed ck_pack(struct ck_arena *arena, const struct ck_area *area, const struct ck_bytes *images,
                         enum ck_compression compression)
{
    const int32_t *prefixes = ck_area_prefixes(arena, area);
    struct ck_packed_artifact *artifacts = ck_alloc(arena, area->artifacts.count, sizeof *artifacts);
    for (size_t i = 0; i < area->artifacts.count; i++) {
        if (!area->artifacts.items[i].shipped)
            continue;
        const bool has_prefix = prefixes[i] != CK_NO_PREFIX;
        const struct ck_bytes prefix = has_prefix ? images[prefixes[i]] : (struct ck_bytes){0};
        artifacts[i] = ck_pack_artifact(arena, images[i], prefix, compression);
        artifacts[i].payload.prefix = has_prefix ? (uint32_t)prefixes[i] : 0;
    }
    return ck_write_blob(arena, area, artifacts, compression);
}
