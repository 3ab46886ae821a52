#include "frontend/fatbin_unpack.h"

#include "syntax/elf.h"
#include "table/area.h"

#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

struct unpacker {
    ZSTD_DCtx *zstd;
    char *buffer; /* kept between entries, since fresh pages cost more than unpacking does */
    size_t capacity;
    const char *group; /* the payload of the group that was unpacked last, or NULL */
    struct ck_bytes group_bytes;
    bool is_group_sound;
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

static bool unpack_payload(struct unpacker *unpacker, const struct ck_fatbin_entry *entry, uint64_t wanted,
                           struct ck_bytes *bytes)
{
    if (entry->size > CK_MAX_ARTIFACT_SIZE || entry->payload.size > CK_MAX_ARTIFACT_SIZE)
        return ck_error("it is larger than the limit of %d MB", CK_MAX_ARTIFACT_SIZE >> 20);
    const size_t size = wanted < entry->size ? wanted : entry->size;
    if (entry->packing == CK_ENTRY_STORED) {
        *bytes = (struct ck_bytes){entry->payload.data, size};
        return true;
    }
    unpacker->group = NULL;
    if (!reserve(unpacker, size))
        return false;
    *bytes = (struct ck_bytes){unpacker->buffer, size};
    return entry->packing == CK_ENTRY_LZ4 ? unpack_lz4(unpacker, entry, (int)size)
                                          : unpack_zstd(unpacker, entry, size);
}

/* In a group, zeros pad each entry to the alignment, and no header has its size without them. */
static struct ck_bytes cubin_without_padding(struct ck_bytes padded)
{
    static const char zeros[CK_FATBIN_ALIGNMENT];
    struct ck_elf elf;
    const size_t size = ck_elf_open(padded, &elf) ? ck_elf_size(&elf) : 0;
    const size_t rest = padded.size - size;
    const bool is_padded = size > 0 && rest < sizeof zeros && memcmp(padded.data + size, zeros, rest) == 0;
    return is_padded ? ck_part_of(padded, 0, size) : padded;
}

static bool unpack_from_group(struct unpacker *unpacker, const struct ck_fatbin_entry *entry, uint64_t wanted,
                              struct ck_bytes *bytes)
{
    if (unpacker->group != entry->payload.data) {
        struct ck_fatbin_entry whole = *entry;
        whole.size = entry->group_size;
        unpacker->is_group_sound = unpack_payload(unpacker, &whole, whole.size, &unpacker->group_bytes);
        unpacker->group = entry->payload.data;
        if (!unpacker->is_group_sound)
            return false;
    }
    if (!unpacker->is_group_sound)
        return ck_error("the entries that it is compressed with cannot be unpacked");
    *bytes =
        ck_part_of(unpacker->group_bytes, entry->group_offset, wanted < entry->size ? wanted : entry->size);
    if (entry->kind == CK_ENTRY_CUBIN && wanted >= entry->size)
        *bytes = cubin_without_padding(*bytes);
    return true;
}

bool unpack_entry(struct unpacker *unpacker, const struct ck_fatbin_entry *entry, uint64_t wanted,
                  struct ck_bytes *bytes)
{
    if (entry->packing == CK_ENTRY_OPAQUE)
        return ck_error("it is encoded in a way that cukiln does not know");
    return (entry->group_size ? unpack_from_group : unpack_payload)(unpacker, entry, wanted, bytes);
}

void unpacker_start_fatbin(struct unpacker *unpacker)
{
    unpacker->group = NULL;
}
