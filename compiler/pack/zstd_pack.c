#include "pack/zstd_pack.h"

#include <zstd.h>

enum {
    SMALLEST_WINDOW_LOG = 10,
    LARGEST_WINDOW_LOG = 30,
    LONG_PREFIX = 4 << 20, /* the usual match finders lose sight of a longer one */
    LEAST_SAVING = 5       /* as a divisor of the size without the prefix */
};

/* Replaces the frame's contents. Its capacity must be zstd's bound, so that only memory can be lacking. */
static bool compress(ZSTD_CCtx *zstd, struct ck_span part, struct ck_span prefix, enum ck_zstd_level level,
                     struct ck_stream *frame)
{
    /* The window must reach the start of the prefix. */
    int window_log = SMALLEST_WINDOW_LOG;
    while (window_log < LARGEST_WINDOW_LOG && ((size_t)1 << window_log) < part.size + prefix.size)
        window_log++;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, (int)level);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_windowLog, window_log);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_enableLongDistanceMatching, prefix.size > LONG_PREFIX);
    if (ZSTD_isError(ZSTD_CCtx_refPrefix(zstd, prefix.bytes, prefix.size)))
        return false;
    const size_t size = ZSTD_compress2(zstd, frame->bytes, frame->capacity, part.bytes, part.size);
    frame->size = ZSTD_isError(size) ? 0 : size;
    return !ZSTD_isError(size);
}

/* The prefix is always judged at the fast level, which costs little and decides alike. */
static bool pack(ZSTD_CCtx *zstd, struct ck_span part, struct ck_span prefix, enum ck_zstd_level level,
                 struct ck_stream *frame, bool *uses_prefix)
{
    const struct ck_span none = {NULL, 0};
    if (prefix.size > 0) {
        if (!compress(zstd, part, none, CK_ZSTD_FAST, frame))
            return false;
        const size_t alone = frame->size;
        if (!compress(zstd, part, prefix, CK_ZSTD_FAST, frame))
            return false;
        *uses_prefix = frame->size <= alone - alone / LEAST_SAVING;
    }
    if (*uses_prefix && level == CK_ZSTD_FAST)
        return true;
    return compress(zstd, part, *uses_prefix ? prefix : none, level, frame);
}

bool ck_zstd_pack(struct ck_span part, struct ck_span prefix, enum ck_zstd_level level,
                  struct ck_stream *frame, bool *uses_prefix)
{
    *frame = (struct ck_stream){0};
    *uses_prefix = false;
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    const bool packed = zstd && ck_stream_reserve(frame, ZSTD_compressBound(part.size)) &&
                        pack(zstd, part, prefix, level, frame, uses_prefix);
    ZSTD_freeCCtx(zstd);
    return packed;
}
