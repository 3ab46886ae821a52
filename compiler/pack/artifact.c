#include "pack/artifact.h"

#include "pack/cubin_transform.h"
#include "pack/part.h"
#include "pack/prefixes.h"
#include "pack/ptx_transform.h"
#include "table/directory.h"

#include <lzma.h>
#include <zstd.h>

_Static_assert((int)CK_DEEPEST_PREFIX <= (int)CK_MAX_PREFIX_DEPTH, "a reader would refuse such chains");

enum {
    PACKER_VERSION = 2 /* raise it when the same artifact would be packed otherwise */
};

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
    const unsigned settings[] = {CK_FORMAT_3, PACKER_VERSION, compression, ZSTD_versionNumber(),
                                 lzma_version_number()};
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
    return result.parts[CK_PART_MAIN].size <= ck_largest_transformed((uint32_t)image.size) ? result : plain;
}

struct ck_packed_artifact ck_pack_artifact(struct ck_arena *arena, const struct ck_artifact_input *input,
                                           enum ck_compression compression)
{
    if (compression == CK_COMPRESS_NONE)
        return ck_store_artifact(input->image);
    const struct transformed own = transform(arena, ck_slice_of(input->image));
    const struct transformed prefix = transform(arena, ck_slice_of(input->prefix));
    const struct transformed counterpart = transform(arena, ck_slice_of(input->counterpart));
    struct ck_packed_artifact packed = {
        .payload = {.transform = own.transform, .code_offset = own.code_offset}};
    for (enum ck_part_role role = 0; role < CK_PARTS; role++) {
        const struct ck_part_input part = {role, own.parts[role], prefix.parts[role],
                                           counterpart.parts[role]};
        packed.parts[role] = ck_pack_part(arena, &part, compression, &packed.payload.parts[role]);
    }
    return packed;
}
