/* The directory of formats 2 and 3, which says how each part of a blob is packed. No digest covers it. */
#ifndef CK_DIRECTORY_H
#define CK_DIRECTORY_H

#include "table/header.h"

/* It starts with its size in 4 bytes, and the start of its SHA-256. Neither covers them. */
enum {
    CK_DIRECTORY_CHECKSUM = 4,
    CK_DIRECTORY_START = 12
};

/* The first number of a part's packing. Format 3 added the last two flags. */
enum {
    CK_PACKING_PREFIX = 1,
    CK_PACKING_CODEC = 2, /* times the codec */
    CK_PACKING_PARTNER = 8,
    CK_PACKING_EDITS = 16,
    CK_PACKING_END = 32
};

/* No transform may make bytes of this size larger than this. */
static inline uint64_t ck_largest_transformed(uint32_t size)
{
    return 2 * (uint64_t)size + 4096;
}

/* For an area whose outline has been read. Returns what is wrong, or NULL. */
const char *ck_directory_read(const struct ck_area *area);

#endif
