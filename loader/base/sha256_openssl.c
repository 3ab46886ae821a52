/* The hasher of sha256.h, from libcrypto. */
#include "base/sha256.h"
#include "base/version.h"

/* The EVP calls crash in exit handlers, depend on OPENSSL_CONF and take a millisecond to start. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/opensslv.h>
#include <openssl/sha.h>

CK_MARK_PART(OPENSSL_VERSION_TEXT);

static SHA256_CTX *state(struct ck_hasher *hasher)
{
    _Static_assert(sizeof(SHA256_CTX) <= sizeof hasher->storage, "a hasher needs more room");
    return (SHA256_CTX *)hasher->storage;
}

struct ck_hasher ck_hasher(void)
{
    struct ck_hasher hasher;
    SHA256_Init(state(&hasher));
    return hasher;
}

void ck_hash_bytes(struct ck_hasher *hasher, const void *bytes, size_t size)
{
    SHA256_Update(state(hasher), bytes, size);
}

struct ck_digest ck_hash_end(struct ck_hasher *hasher)
{
    struct ck_digest digest;
    SHA256_Final(digest.bytes, state(hasher));
    return digest;
}
