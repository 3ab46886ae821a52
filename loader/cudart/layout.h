/* What `cukiln link` writes into a product, and this library reads. Both come from one release, so none of
 * it is a stored format. */
#ifndef CK_CUDART_LAYOUT_H
#define CK_CUDART_LAYOUT_H

#include "base/endian.h"
#include "base/sha256.h"

#include <cukiln/cukiln.h>

#include <string.h>

/* nvcc hands the runtime each fatbin in one of these, from the section .nvFatBinSegment. The link turns it
 * into a reference: the magic becomes CK_REFERENCE_MAGIC, the version becomes flags, and the key names the
 * area. */
struct ck_fatbin_wrapper {
    uint32_t magic;
    uint32_t version;
    const void *fatbin;
    uint64_t key; /* 0 in nvcc's own */
};

enum {
    CK_WRAPPER_MAGIC = 0x466243b1,
    CK_WRAPPER_VERSION = 1, /* a device link has 2 */
    CK_REFERENCE_MAGIC = 0x6b634bb1,
    CK_REFERENCE_HAS_WEAK_KERNEL = 1 /* and its symbol is not hidden, so another library may define it too */
};

static inline uint64_t ck_reference_key(const char *area)
{
    return ck_get64(ck_sha256(area, strlen(area)).bytes);
}

/* The link replaces this section of the library's object with a directory, and then the table's blobs. */
#define CK_DIRECTORY_SECTION ".cukiln"

/* Until then the section holds these 32-bit numbers, so that no link takes another release's object. */
#define CK_CUDART_RELEASE CUKILN_VERSION_MAJOR, CUKILN_VERSION_MINOR, CUKILN_VERSION_PATCH

struct ck_directory_entry {
    uint64_t key;
    uint64_t offset; /* of the blob, from the start of the directory */
};

struct ck_directory {
    uint64_t size; /* with the blobs */
    uint32_t area_count;
    uint32_t at_start;                 /* 1 if every module is registered at start-up */
    struct ck_directory_entry areas[]; /* in order of position */
};

#endif
