#include "pack/zstd_pack.h"

#include <zstd.h>

enum {
    SMALLEST_WINDOW_LOG = 10,
    LARGEST_WINDOW_LOG = 30,
    LONG_PREFIX = 4 << 20, /* the usual match finders lose sight of a longer one */
    LEAST_SAVING = 5       /* as a divisor of the size without the prefix */
};

struct packer {
    struct ck_arena *arena;
    ZSTD_CCtx *zstd;
    struct ck_slice part;
    uint8_t *frame; /* with room for zstd's bound, so that only memory can be lacking */
    size_t frame_size;
};

static void free_compressor(void *zstd)
{
    ZSTD_freeCCtx(zstd);
}

static void compress(struct packer *packer, struct ck_slice prefix, enum ck_zstd_level level)
{
    /* The window must reach the start of the prefix. */
    const struct ck_slice part = packer->part;
    int window_log = SMALLEST_WINDOW_LOG;
    while (window_log < LARGEST_WINDOW_LOG && ((size_t)1 << window_log) < part.size + prefix.size)
        window_log++;
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, (int)level);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_windowLog, window_log);
    ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_enableLongDistanceMatching, prefix.size > LONG_PREFIX);
    if (ZSTD_isError(ZSTD_CCtx_refPrefix(packer->zstd, prefix.bytes, prefix.size)))
        ck_exhausted(packer->arena);
    packer->frame_size =
        ZSTD_compress2(packer->zstd, packer->frame, ZSTD_compressBound(part.size), part.bytes, part.size);
    if (ZSTD_isError(packer->frame_size))
        ck_exhausted(packer->arena);
}

/* It is always judged at the fast level, which costs little and decides alike. The frame that is left is the
 * one with the prefix. */
static bool prefix_pays(struct packer *packer, struct ck_slice prefix)
{
    compress(packer, (struct ck_slice){0}, CK_ZSTD_FAST);
    const size_t alone = packer->frame_size;
    compress(packer, prefix, CK_ZSTD_FAST);
    return packer->frame_size <= alone - alone / LEAST_SAVING;
}

struct ck_slice ck_zstd_pack(struct ck_arena *arena, struct ck_slice part, struct ck_slice prefix,
                             enum ck_zstd_level level, bool *uses_prefix)
{
    struct ck_arena *scratch = ck_subarena(arena);
    struct packer packer = {.arena = scratch, .part = part};
    packer.zstd = ck_own(scratch, ZSTD_createCCtx(), free_compressor);
    packer.frame = ck_alloc(scratch, ZSTD_compressBound(part.size), 1);
    *uses_prefix = prefix.size > 0 && prefix_pays(&packer, prefix);
    if (!*uses_prefix || level != CK_ZSTD_FAST)
        compress(&packer, *uses_prefix ? prefix : (struct ck_slice){0}, level);
    const char *frame = ck_copy(arena, packer.frame, packer.frame_size);
    ck_arena_free(scratch);
    return (struct ck_slice){(const uint8_t *)frame, packer.frame_size};
}
