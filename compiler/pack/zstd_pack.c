#include "pack/zstd_pack.h"

#include "codec/edits.h"

#include <zstd.h>

enum {
    SMALLEST_WINDOW_LOG = 10,
    LARGEST_WINDOW_LOG = 30,
    LONG_PREFIX = 4 << 20, /* the usual match finders lose sight of a longer one */
    BLOCK_HEADER_SIZE = 3
};

struct packer {
    struct ck_arena *scratch;
    ZSTD_CCtx *zstd;
    ZSTD_outBuffer frame; /* with room for zstd's bound, so that only memory can be lacking */
};

static void free_compressor(void *zstd)
{
    ZSTD_freeCCtx(zstd);
}

static void require(const struct packer *packer, size_t result)
{
    if (ZSTD_isError(result))
        ck_exhausted(packer->scratch);
}

static struct packer start(struct ck_arena *arena, size_t size, size_t prefix_size, enum ck_zstd_level level)
{
    struct packer packer = {.scratch = ck_subarena(arena)};
    packer.zstd = ck_own(packer.scratch, ZSTD_createCCtx(), free_compressor);
    packer.frame.size = ZSTD_compressBound(size) + (size_t)CK_EDIT_STREAMS * BLOCK_HEADER_SIZE;
    packer.frame.dst = ck_alloc(packer.scratch, packer.frame.size, 1);
    /* The window must reach the start of the prefix. */
    int window_log = SMALLEST_WINDOW_LOG;
    while (window_log < LARGEST_WINDOW_LOG && ((size_t)1 << window_log) < size + prefix_size)
        window_log++;
    ZSTD_CCtx_setParameter(packer.zstd, ZSTD_c_compressionLevel, (int)level);
    ZSTD_CCtx_setParameter(packer.zstd, ZSTD_c_windowLog, window_log);
    ZSTD_CCtx_setParameter(packer.zstd, ZSTD_c_enableLongDistanceMatching, prefix_size > LONG_PREFIX);
    return packer;
}

static struct ck_slice finish(struct ck_arena *arena, const struct packer *packer)
{
    const char *frame = ck_copy(arena, packer->frame.dst, packer->frame.pos);
    ck_arena_free(packer->scratch);
    return (struct ck_slice){(const uint8_t *)frame, packer->frame.pos};
}

struct ck_slice ck_zstd_pack(struct ck_arena *arena, struct ck_slice part, struct ck_slice prefix,
                             enum ck_zstd_level level)
{
    struct packer packer = start(arena, part.size, prefix.size, level);
    require(&packer, ZSTD_CCtx_refPrefix(packer.zstd, prefix.bytes, prefix.size));
    packer.frame.pos =
        ZSTD_compress2(packer.zstd, packer.frame.dst, packer.frame.size, part.bytes, part.size);
    require(&packer, packer.frame.pos);
    return finish(arena, &packer);
}

struct ck_slice ck_zstd_pack_edits(struct ck_arena *arena, struct ck_slice edits, enum ck_zstd_level level)
{
    struct packer packer = start(arena, edits.size, 0, level);
    require(&packer, ZSTD_CCtx_setPledgedSrcSize(packer.zstd, edits.size));
    struct ck_cursor streams = ck_cursor(edits);
    ZSTD_inBuffer in = {edits.bytes, 0, 0};
    for (size_t left = CK_EDIT_STREAMS; left-- > 0;) {
        ck_cursor_slice(&streams);
        in.size = (size_t)(streams.next - edits.bytes);
        require(&packer,
                ZSTD_compressStream2(packer.zstd, &packer.frame, &in, left ? ZSTD_e_flush : ZSTD_e_end));
    }
    return finish(arena, &packer);
}
