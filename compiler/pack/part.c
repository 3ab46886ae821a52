#include "pack/part.h"

#include "pack/edit_search.h"
#include "pack/lzma_pack.h"
#include "pack/zstd_pack.h"

#include <string.h>

enum {
    /* A prefix costs every load one more part to unpack, so it must save this fraction of the size. */
    LEAST_SAVING = 12,
    /* A partner's part may be far larger, or give little. So it must also save a byte for this many of its
     * own, which is about 5 kB for each millisecond that it adds to a load. */
    PARTNER_BYTES_PER_BYTE_SAVED = 128,
    /* Each instruction of SM 70 and later has 16 bytes. Older ones have 8, and may pack better as bytes, as
     * may a short kernel. That is tried unless edits take less than this fraction of what quick zstd does. */
    CLEAR_WIN_PERCENT = 70
};

static struct ck_slice pack_bytes(struct ck_arena *arena, const struct ck_part_input *input,
                                  struct ck_slice prefix, enum ck_compression compression)
{
    if (compression == CK_COMPRESS_SMALLEST)
        return ck_lzma_pack(arena, input->bytes, prefix,
                            input->role == CK_PART_CODE ? CK_LZMA_INSTRUCTIONS : CK_LZMA_BYTES);
    return ck_zstd_pack(arena, input->bytes, prefix,
                        compression == CK_COMPRESS_BEST ? CK_ZSTD_BEST : CK_ZSTD_FAST);
}

static struct ck_slice pack_edits(struct ck_arena *arena, struct ck_slice code, struct ck_slice prefix,
                                  enum ck_compression compression, uint32_t *edits_size)
{
    static const enum ck_edit_effort efforts[] = {[CK_COMPRESS_FAST] = CK_EDITS_QUICK,
                                                  [CK_COMPRESS_BEST] = CK_EDITS_GOOD,
                                                  [CK_COMPRESS_SMALLEST] = CK_EDITS_THOROUGH};
    const struct ck_slice edits = ck_edits_search(arena, code, prefix, efforts[compression]);
    *edits_size = (uint32_t)edits.size;
    if (compression == CK_COMPRESS_SMALLEST)
        return ck_lzma_pack(arena, edits, (struct ck_slice){0}, CK_LZMA_EDITS);
    return ck_zstd_pack_edits(arena, edits, compression == CK_COMPRESS_BEST ? CK_ZSTD_BEST : CK_ZSTD_FAST);
}

/* Prefixes are judged by the fast mode, which costs little and decides alike. */
static size_t size_against(struct ck_arena *arena, const struct ck_part_input *input, struct ck_slice prefix)
{
    struct ck_arena *scratch = ck_subarena(arena);
    const struct ck_slice packed =
        input->role == CK_PART_CODE
            ? pack_edits(scratch, input->bytes, prefix, CK_COMPRESS_FAST, &(uint32_t){0})
            : pack_bytes(scratch, input, prefix, CK_COMPRESS_FAST);
    ck_arena_free(scratch);
    return packed.size;
}

static bool is_same(struct ck_slice a, struct ck_slice b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

static void choose_prefix(struct ck_arena *arena, const struct ck_part_input *input,
                          enum ck_compression compression, struct ck_part *part)
{
    const bool has_own = input->own_prefix.size > 0;
    const bool has_partner = input->partner_prefix.size > 0;
    part->uses_prefix = has_own || has_partner;
    part->from_partner = !has_own && has_partner;
    const bool judges_alone = part->uses_prefix && compression == CK_COMPRESS_BEST;
    if (!judges_alone && !(has_own && has_partner))
        return;
    const size_t own = has_own ? size_against(arena, input, input->own_prefix) : SIZE_MAX;
    const size_t toll = judges_alone ? input->partner_prefix.size / PARTNER_BYTES_PER_BYTE_SAVED : 0;
    const size_t partner = has_partner ? size_against(arena, input, input->partner_prefix) + toll : SIZE_MAX;
    const size_t alone = judges_alone ? size_against(arena, input, (struct ck_slice){0}) : SIZE_MAX;
    part->uses_prefix = (own < partner ? own : partner) <= alone - alone / LEAST_SAVING;
    part->from_partner = part->uses_prefix && partner < own;
}

static struct ck_slice pack_code(struct ck_arena *arena, const struct ck_part_input *input,
                                 struct ck_slice prefix, enum ck_compression compression,
                                 struct ck_part *part)
{
    const struct ck_slice edited = pack_edits(arena, input->bytes, prefix, compression, &part->edits_size);
    struct ck_slice plain = ck_zstd_pack(arena, input->bytes, prefix, CK_ZSTD_QUICK);
    if ((uint64_t)edited.size * 100 < (uint64_t)plain.size * CLEAR_WIN_PERCENT)
        return edited;
    plain = pack_bytes(arena, input, prefix, compression);
    if (edited.size < plain.size)
        return edited;
    part->edits_size = 0;
    return plain;
}

struct ck_slice ck_pack_part(struct ck_arena *arena, const struct ck_part_input *input,
                             enum ck_compression compression, struct ck_part *part)
{
    *part = (struct ck_part){.size = (uint32_t)input->bytes.size, .codec = CK_CODEC_STORED};
    if (input->bytes.size == 0)
        return (struct ck_slice){0};
    const bool is_own = is_same(input->bytes, input->own_prefix);
    if (is_own || is_same(input->bytes, input->partner_prefix)) {
        *part = (struct ck_part){
            .size = part->size, .codec = CK_CODEC_SAME, .uses_prefix = true, .from_partner = !is_own};
        return (struct ck_slice){0};
    }
    choose_prefix(arena, input, compression, part);
    const struct ck_slice prefix = !part->uses_prefix   ? (struct ck_slice){0}
                                   : part->from_partner ? input->partner_prefix
                                                        : input->own_prefix;
    const struct ck_slice packed = input->role == CK_PART_CODE
                                       ? pack_code(arena, input, prefix, compression, part)
                                       : pack_bytes(arena, input, prefix, compression);
    part->codec = compression == CK_COMPRESS_SMALLEST ? CK_CODEC_LZMA : CK_CODEC_ZSTD;
    part->packed_size = (uint32_t)packed.size;
    return packed;
}
