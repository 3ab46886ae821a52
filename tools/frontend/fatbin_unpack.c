#include "frontend/fatbin_unpack.h"

#include "table/area.h"

#include <lz4.h>
#include <stdlib.h>
#include <zstd.h>

struct unpacker {
    ZSTD_DCtx *zstd;
    char *buffer; /* kept between entries, since fresh pages cost more than unpacking does */
    size_t capacity;
};

static void close_unpacker(void *object)
{
    const struct unpacker *unpacker = object;
    ZSTD_freeDCtx(unpacker->zstd);
    free(unpacker->buffer);
}

struct unpacker *unpacker_open(struct ck_arena *arena)
{
    struct unpacker *unpacker = ck_own(arena, ck_alloc(arena, 1, sizeof *unpacker), close_unpacker);
    unpacker->zstd = ZSTD_createDCtx();
    if (!unpacker->zstd)
        ck_exhausted(arena);
    return unpacker;
}

static bool reserve(struct unpacker *unpacker, size_t size)
{
    if (size < unpacker->capacity)
        return true;
    free(unpacker->buffer);
    unpacker->buffer = malloc(size + 1);
    unpacker->capacity = unpacker->buffer ? size + 1 : 0;
    return unpacker->buffer || ck_error("there is not the memory to unpack its %zu bytes", size);
}

static bool unpack_lz4(const struct unpacker *unpacker, const struct ck_fatbin_entry *entry, int size)
{
    const char *packed = entry->payload.data;
    const int packed_size = (int)entry->payload.size;
    const int got = (uint64_t)size == entry->size
                        ? LZ4_decompress_safe(packed, unpacker->buffer, packed_size, size)
                        : LZ4_decompress_safe_partial(packed, unpacker->buffer, packed_size, size, size);
    return got == size || ck_error("its LZ4 data is damaged");
}

static bool unpack_zstd(const struct unpacker *unpacker, const struct ck_fatbin_entry *entry, size_t size)
{
    ZSTD_inBuffer in = {entry->payload.data, entry->payload.size, 0};
    ZSTD_outBuffer out = {unpacker->buffer, size, 0};
    if (size == entry->size) {
        out.pos = ZSTD_decompressDCtx(unpacker->zstd, out.dst, size, in.src, in.size);
    } else {
        ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
        ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
        ZSTD_decompressStream(unpacker->zstd, &out, &in);
    }
    return out.pos == size || ck_error("its zstd data is damaged");
}

bool unpack_entry(struct unpacker *unpacker, const struct ck_fatbin_entry *entry, uint64_t wanted,
                  struct ck_bytes *bytes)
{
    if (entry->packing == CK_ENTRY_OPAQUE)
        return ck_error("it is encoded in a way that cukiln does not know");
    if (entry->size > CK_MAX_ARTIFACT_SIZE || entry->payload.size > CK_MAX_ARTIFACT_SIZE)
        return ck_error("it is larger than the limit of %d MB", CK_MAX_ARTIFACT_SIZE >> 20);
    const size_t size = wanted < entry->size ? wanted : entry->size;
    if (entry->packing == CK_ENTRY_STORED) {
        *bytes = (struct ck_bytes){entry->payload.data, size};
        return true;
    }
    if (!reserve(unpacker, size))
        return false;
    *bytes = (struct ck_bytes){unpacker->buffer, size};
    return entry->packing == CK_ENTRY_LZ4 ? unpack_lz4(unpacker, entry, (int)size)
                                          : unpack_zstd(unpacker, entry, size);
}
