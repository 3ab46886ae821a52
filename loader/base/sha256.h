#ifndef CK_SHA256_H
#define CK_SHA256_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ck_digest {
    uint8_t bytes[32];
};

struct ck_hex {
    char text[2 * sizeof(struct ck_digest) + 1];
};

struct ck_hasher {
    uint64_t storage[14]; /* room for the library's own state */
};

/* On Windows a hasher holds a handle, so code that runs there ends each one once, and copies none. */
struct ck_hasher ck_hasher(void);
void ck_hash_bytes(struct ck_hasher *hasher, const void *bytes, size_t size);
/* With its terminator, so that no two sequences of strings hash alike. */
void ck_hash_string(struct ck_hasher *hasher, const char *text);
struct ck_digest ck_hash_end(struct ck_hasher *hasher);

struct ck_digest ck_sha256(const void *bytes, size_t size);
bool ck_digest_equal(struct ck_digest a, struct ck_digest b);
struct ck_digest ck_digest_at(const uint8_t *bytes);
struct ck_hex ck_hex(struct ck_digest digest);

#endif
