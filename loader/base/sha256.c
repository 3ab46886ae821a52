#include "base/sha256.h"

#include <stdio.h>
#include <string.h>

void ck_hash_string(struct ck_hasher *hasher, const char *text)
{
    ck_hash_bytes(hasher, text, strlen(text) + 1);
}

struct ck_digest ck_sha256(const void *bytes, size_t size)
{
    struct ck_hasher hasher = ck_hasher();
    ck_hash_bytes(&hasher, bytes, size);
    return ck_hash_end(&hasher);
}

bool ck_digest_equal(struct ck_digest a, struct ck_digest b)
{
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

struct ck_digest ck_digest_at(const uint8_t *bytes)
{
    struct ck_digest digest;
    memcpy(digest.bytes, bytes, sizeof digest.bytes);
    return digest;
}

struct ck_hex ck_hex(struct ck_digest digest)
{
    struct ck_hex hex;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", digest.bytes[i]);
    return hex;
}
