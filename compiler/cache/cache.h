/* Results by the hash of all that made them. Any number of processes may share a folder: entries appear by
 * rename, never change, and are checked on every read, so a damaged one is only a miss. */
#ifndef CK_CACHE_H
#define CK_CACHE_H

#include "base/sha256.h"
#include "support/arena.h"

#include <stdatomic.h>

struct ck_cache {
    const char *folder; /* NULL when there is no cache */
    uint64_t limit;
    atomic_bool grown;
    atomic_bool unwritable;
};

struct ck_result {
    struct ck_bytes data;
    struct ck_bytes log;     /* the compiler's, to show again */
    struct ck_digest sha256; /* of the data; set by ck_cache_get, which has had to work it out */
};

/* `folder` if it is not NULL, else where the environment says. Fails if CUKILN_CACHE_SIZE is malformed. */
bool ck_cache_open(struct ck_arena *arena, const char *folder, struct ck_cache *cache);

/* The start of a key, which no other kind of step and no other release of cukiln shares. */
struct ck_hasher ck_cache_key(const char *kind);
void ck_hash_strings(struct ck_hasher *hasher, ck_strings list);
void ck_hash_digest(struct ck_hasher *hasher, struct ck_digest digest);

/* Enough of a file's status to tell that it was touched or replaced, without reading it. */
void ck_hash_file_status(struct ck_hasher *hasher, const char *path);

bool ck_cache_get(struct ck_arena *arena, const struct ck_cache *cache, struct ck_digest key,
                  struct ck_result *result);

bool ck_cache_has(struct ck_arena *arena, const struct ck_cache *cache, struct ck_digest key);

/* A failure only sets `unwritable`. */
void ck_cache_put(struct ck_arena *arena, struct ck_cache *cache, struct ck_digest key,
                  struct ck_result result);

/* If the cache has grown past its limit, drops the entries that were used longest ago. */
void ck_cache_trim(struct ck_arena *arena, const struct ck_cache *cache);

#endif
