/* The hasher of sha256.h, from Windows' BCrypt. It can fail only for lack of memory. The digest is then
 * all zeros, so whatever was being checked is refused. */
#include "base/sha256.h"

#include <string.h>

#include <windows.h>

#include <bcrypt.h>

#ifndef BCRYPT_SHA256_ALG_HANDLE /* MinGW's headers lack it. It needs no opening, and so no shared state. */
#define BCRYPT_SHA256_ALG_HANDLE ((BCRYPT_ALG_HANDLE)0x41)
#endif

enum {
    LARGEST_PIECE = 1 << 30 /* BCrypt counts in 32 bits */
};

/* NULL after a failure. */
static BCRYPT_HASH_HANDLE handle_of(const struct ck_hasher *hasher)
{
    BCRYPT_HASH_HANDLE handle;
    memcpy(&handle, hasher->storage, sizeof handle);
    return handle;
}

static void release(struct ck_hasher *hasher)
{
    if (handle_of(hasher))
        BCryptDestroyHash(handle_of(hasher));
    *hasher = (struct ck_hasher){0};
}

struct ck_hasher ck_hasher(void)
{
    struct ck_hasher hasher = {0};
    BCRYPT_HASH_HANDLE handle;
    if (BCRYPT_SUCCESS(BCryptCreateHash(BCRYPT_SHA256_ALG_HANDLE, &handle, NULL, 0, NULL, 0, 0)))
        memcpy(hasher.storage, &handle, sizeof handle);
    return hasher;
}

void ck_hash_bytes(struct ck_hasher *hasher, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size && handle_of(hasher); done += LARGEST_PIECE) {
        const ULONG piece = size - done < LARGEST_PIECE ? (ULONG)(size - done) : LARGEST_PIECE;
        if (!BCRYPT_SUCCESS(BCryptHashData(handle_of(hasher), (UCHAR *)bytes + done, piece, 0)))
            release(hasher);
    }
}

struct ck_digest ck_hash_end(struct ck_hasher *hasher)
{
    struct ck_digest digest;
    const bool finished =
        handle_of(hasher) &&
        BCRYPT_SUCCESS(BCryptFinishHash(handle_of(hasher), digest.bytes, sizeof digest.bytes, 0));
    release(hasher);
    return finished ? digest : (struct ck_digest){0};
}
