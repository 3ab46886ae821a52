/* The layout of nvcc's fatbin, and how one is put together in memory from artifacts.
 *
 * A fatbin is little-endian. Its header is the 8 bytes of CK_FATBIN_START and the 64-bit size of its entries.
 * An entry is a header of at least 64 bytes, and then a payload that is padded to a multiple of 8. NVIDIA
 * does not publish the layout, so the tests hold it against cuobjdump and the driver. */
#ifndef CK_TABLE_FATBIN_H
#define CK_TABLE_FATBIN_H

#include "base/endian.h"
#include "table/blob.h"

#include <string.h>

/* NVIDIA's magic, version 1, and the size of the header. */
#define CK_FATBIN_START "\x50\xed\x55\xba\x01\x00\x10\x00"

enum {
    CK_FATBIN_ENTRIES_SIZE = 8,
    CK_FATBIN_HEADER_SIZE = 16,
    CK_FATBIN_ALIGNMENT = 8
};

/* The offset of each field in an entry's header. */
enum {
    CK_ENTRY_KIND = 0,             /* 16 bits */
    CK_ENTRY_HEADER_VERSION = 2,   /* 16 */
    CK_ENTRY_HEADER_SIZE = 4,      /* 32 */
    CK_ENTRY_PADDED_SIZE = 8,      /* 64 */
    CK_ENTRY_COMPRESSED_SIZE = 16, /* 32; it is 0 if the payload is stored */
    CK_ENTRY_OPTIONS_PLACE = 20,   /* 32; where the options' own offset and size are, or 0 */
    CK_ENTRY_MINOR_VERSION = 24,   /* 16 */
    CK_ENTRY_MAJOR_VERSION = 26,   /* 16 */
    CK_ENTRY_ARCHITECTURE = 28,    /* 32 */
    CK_ENTRY_FLAGS = 40,           /* 64 */
    CK_ENTRY_UNPACKED_SIZE = 56,   /* 64; it is 0 if the payload is stored */
    CK_ENTRY_FIELDS_END = 64
};

enum {
    CK_ENTRY_KIND_PTX = 1,
    CK_ENTRY_KIND_CUBIN = 2,
    CK_ENTRY_KIND_LTO_IR = 8,
    CK_ENTRY_VERSION_1_1 = 0x0101
};

enum {
    CK_ENTRY_FLAG_64_BITS = 0x1,
    CK_ENTRY_FLAG_LINUX = 0x10,
    CK_ENTRY_FLAG_LZ4 = 0x2000,
    CK_ENTRY_FLAG_ZSTD = 0x8000,
    CK_ENTRY_FLAG_OPAQUE = 0x10000,
    CK_ENTRY_FLAG_SUFFIX_A = 0x100000,
    CK_ENTRY_FLAG_SUFFIX_F = 0x200000
};

static inline size_t ck_fatbin_padded_size(const struct ck_artifact *artifact)
{
    const size_t with_nul = (size_t)artifact->size + (artifact->kind == CUKILN_KIND_PTX);
    return (with_nul + CK_FATBIN_ALIGNMENT - 1) / CK_FATBIN_ALIGNMENT * CK_FATBIN_ALIGNMENT;
}

static inline void ck_fatbin_put_start(uint8_t *fatbin, size_t entries_size)
{
    memcpy(fatbin, CK_FATBIN_START, CK_FATBIN_ENTRIES_SIZE);
    ck_put((char *)fatbin + CK_FATBIN_ENTRIES_SIZE, entries_size, sizeof(uint64_t));
}

/* As ck_unpack_unverified, but the result is a fatbin whose one entry has this header. */
cukiln_status ck_fatbin_unpack_unverified(const struct ck_area *area, const struct ck_artifact *artifact,
                                          struct ck_slice header, struct ck_memory *fatbin);

/* Its memory may be larger. */
static inline size_t ck_fatbin_size(const struct ck_memory *fatbin)
{
    return CK_FATBIN_HEADER_SIZE + (size_t)ck_get64(fatbin->bytes + CK_FATBIN_ENTRIES_SIZE);
}

/* Where the artifact lies in such a fatbin, for ck_verify. */
static inline const uint8_t *ck_fatbin_payload(const struct ck_memory *fatbin, struct ck_slice header)
{
    return fatbin->bytes + CK_FATBIN_HEADER_SIZE + header.size;
}

/* Unpacks and verifies these artifacts of an area that was made from a fatbin, and makes them a fatbin again.
 * Its memory is the caller's to free. It fails as ck_unpack does, and calls no driver. */
cukiln_status ck_fatbin_unpack(const struct ck_area *area, const struct ck_artifact *const *artifacts,
                               size_t count, struct ck_memory *fatbin);

#endif
