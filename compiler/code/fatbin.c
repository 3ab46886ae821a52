/* A fatbin is little-endian. Its header is the 8 bytes of CK_FATBIN_START and the 64-bit size of its entries.
 * An entry is a header of at least 64 bytes, and then a payload that is padded to a multiple of 8. NVIDIA
 * does not publish the layout, so the tests hold this reader against cuobjdump. */
#include "code/fatbin.h"

#include "base/endian.h"

#include <string.h>

enum {
    FATBIN_ENTRIES_SIZE = 8,
    FATBIN_HEADER_SIZE = 16
};

/* The offset of each field in an entry's header. */
enum {
    ENTRY_KIND = 0,             /* 16 bits */
    ENTRY_HEADER_VERSION = 2,   /* 16 */
    ENTRY_HEADER_SIZE = 4,      /* 32 */
    ENTRY_PADDED_SIZE = 8,      /* 64 */
    ENTRY_COMPRESSED_SIZE = 16, /* 32; it is 0 if the payload is stored */
    ENTRY_MINOR_VERSION = 24,   /* 16 */
    ENTRY_MAJOR_VERSION = 26,   /* 16 */
    ENTRY_ARCHITECTURE = 28,    /* 32 */
    ENTRY_FLAGS = 40,           /* 64 */
    ENTRY_UNPACKED_SIZE = 56,   /* 64; it is 0 if the payload is stored */
    ENTRY_FIELDS_END = 64
};

enum {
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    KIND_LTO_IR = 8,
    HEADER_VERSION_1_1 = 0x0101
};

enum {
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_OPAQUE = 0x10000,
    FLAG_ARCHITECTURE_SPECIFIC = 0x100000,
    FLAG_FAMILY_SPECIFIC = 0x200000
};

bool ck_fatbin_open(struct ck_bytes bytes, struct ck_fatbin *fatbin)
{
    if (bytes.size < FATBIN_HEADER_SIZE || memcmp(bytes.data, CK_FATBIN_START, FATBIN_ENTRIES_SIZE) != 0)
        return false;
    const uint8_t *start = (const uint8_t *)bytes.data;
    *fatbin = (struct ck_fatbin){bytes, FATBIN_HEADER_SIZE, ck_get64(start + FATBIN_ENTRIES_SIZE), NULL};
    const size_t available = bytes.size - FATBIN_HEADER_SIZE;
    if (fatbin->unread <= available)
        return true;
    /* Programs that handle fatbins hold stray copies of the magic, which no entry follows. */
    return available >= ENTRY_HEADER_SIZE &&
           ck_get16(start + FATBIN_HEADER_SIZE + ENTRY_HEADER_VERSION) == HEADER_VERSION_1_1;
}

static enum ck_entry_kind kind_of(const uint8_t *header)
{
    switch (ck_get16(header + ENTRY_KIND)) {
    case KIND_PTX:
        return CK_ENTRY_PTX;
    case KIND_CUBIN:
        return CK_ENTRY_CUBIN;
    case KIND_LTO_IR:
        return CK_ENTRY_LTO_IR;
    default:
        return CK_ENTRY_OTHER;
    }
}

static enum ck_entry_packing packing_of(const uint8_t *header)
{
    const uint64_t flags = ck_get64(header + ENTRY_FLAGS);
    if (flags & FLAG_OPAQUE)
        return CK_ENTRY_OPAQUE;
    if (flags & FLAG_LZ4)
        return CK_ENTRY_LZ4;
    if (flags & FLAG_ZSTD)
        return CK_ENTRY_ZSTD;
    return ck_get32(header + ENTRY_COMPRESSED_SIZE) == 0 ? CK_ENTRY_STORED : CK_ENTRY_OPAQUE;
}

static cukiln_tier target_of(const uint8_t *header)
{
    const uint32_t architecture = ck_get32(header + ENTRY_ARCHITECTURE);
    const uint64_t flags = ck_get64(header + ENTRY_FLAGS);
    cukiln_tier target = {architecture > UINT16_MAX ? 0 : (uint16_t)architecture, 0};
    if (flags & FLAG_ARCHITECTURE_SPECIFIC)
        target.suffix = 'a';
    else if (flags & FLAG_FAMILY_SPECIFIC)
        target.suffix = 'f';
    return target;
}

static bool stop(struct ck_fatbin *fatbin, const char *fault)
{
    fatbin->fault = fault;
    return false;
}

bool ck_fatbin_next(struct ck_fatbin *fatbin, struct ck_fatbin_entry *entry)
{
    if (fatbin->unread == 0)
        return false;
    const uint8_t *header = (const uint8_t *)fatbin->bytes.data + fatbin->read;
    const size_t available = fatbin->bytes.size - fatbin->read;
    if (available < ENTRY_FIELDS_END)
        return stop(fatbin, "it is cut short");
    const uint32_t header_size = ck_get32(header + ENTRY_HEADER_SIZE);
    const uint64_t padded_size = ck_get64(header + ENTRY_PADDED_SIZE);
    const uint32_t compressed_size = ck_get32(header + ENTRY_COMPRESSED_SIZE);
    if (header_size < ENTRY_FIELDS_END || header_size > fatbin->unread ||
        padded_size > fatbin->unread - header_size || compressed_size > padded_size)
        return stop(fatbin, "an entry's header has sizes that cannot be right");
    if (header_size + padded_size > available)
        return stop(fatbin, "it is cut short");

    *entry = (struct ck_fatbin_entry){
        .kind = kind_of(header),
        .packing = packing_of(header),
        .target = target_of(header),
        .major_version = ck_get16(header + ENTRY_MAJOR_VERSION),
        .minor_version = ck_get16(header + ENTRY_MINOR_VERSION),
        .extras = {(const char *)header + ENTRY_FIELDS_END, header_size - ENTRY_FIELDS_END},
        .payload = {(const char *)header + header_size, compressed_size ? compressed_size : padded_size},
        .stored_size = header_size + padded_size,
    };
    const bool is_compressed = entry->packing == CK_ENTRY_LZ4 || entry->packing == CK_ENTRY_ZSTD;
    entry->size = is_compressed ? ck_get64(header + ENTRY_UNPACKED_SIZE) : entry->payload.size;
    fatbin->read += entry->stored_size;
    fatbin->unread -= entry->stored_size;
    return true;
}
