/* An entry is the file entries/KEY. It holds a checksum, the log, a NUL, and the data. The checksum covers
 * the key, the log and the data's SHA-256. Its mtime says when it was last used. */
#include "cache/cache.h"

#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Raise this whenever the same inputs would give another result than before. */
#define GENERATION "9"

static const uint64_t default_limit = UINT64_C(5) << 30;

static const char *variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool read_limit(uint64_t *limit)
{
    const char *text = variable("CUKILN_CACHE_SIZE");
    *limit = default_limit;
    if (!text)
        return true;
    char *unit;
    const unsigned long long number = strtoull(text, &unit, 10);
    const char *units = "kmg";
    const char *found = *unit ? strchr(units, *unit | 0x20) : NULL;
    if (!found || unit == text || number > UINT32_MAX || (unit[1] && ((unit[1] | 0x20) != 'b' || unit[2])))
        return ck_error("CUKILN_CACHE_SIZE=%s is malformed: write a size such as 500M or 5G", text);
    *limit = number << 10 * (found - units + 1);
    return true;
}

bool ck_cache_open(struct ck_arena *arena, const char *folder, struct ck_cache *cache)
{
    const char *xdg = variable("XDG_CACHE_HOME");
    const char *home = variable("HOME");
    if (!folder)
        folder = variable("CUKILN_CACHE_DIR");
    if (!folder && xdg && xdg[0] == '/')
        folder = ck_path_join(arena, xdg, "cukiln");
    if (!folder && home)
        folder = ck_path_join(arena, home, ".cache/cukiln");
    cache->folder = folder ? ck_path_join(arena, folder, "entries") : NULL;
    return read_limit(&cache->limit);
}

struct ck_hasher ck_cache_key(const char *kind)
{
    struct ck_hasher hasher = ck_hasher();
    const int release[] = {CUKILN_VERSION_MAJOR, CUKILN_VERSION_MINOR, CUKILN_VERSION_PATCH};
    ck_hash_bytes(&hasher, release, sizeof release);
    ck_hash_string(&hasher, GENERATION);
    ck_hash_string(&hasher, kind);
    return hasher;
}

void ck_hash_strings(struct ck_hasher *hasher, ck_strings list)
{
    ck_hash_bytes(hasher, &list.count, sizeof list.count);
    for (size_t i = 0; i < list.count; i++)
        ck_hash_string(hasher, list.items[i]);
}

void ck_hash_digest(struct ck_hasher *hasher, struct ck_digest digest)
{
    ck_hash_bytes(hasher, digest.bytes, sizeof digest.bytes);
}

void ck_hash_file_status(struct ck_hasher *hasher, const char *path)
{
    const struct ck_file_status status = ck_file_status(path);
    ck_hash_string(hasher, path);
    ck_hash_bytes(hasher, &status, sizeof status);
}

static struct ck_digest checksum(struct ck_digest key, const char *log, struct ck_digest data)
{
    struct ck_hasher hasher = ck_hasher();
    ck_hash_digest(&hasher, key);
    ck_hash_string(&hasher, log);
    ck_hash_digest(&hasher, data);
    return ck_hash_end(&hasher);
}

static const char *entry_path(struct ck_arena *arena, const struct ck_cache *cache, struct ck_digest key)
{
    return ck_format(arena, "%s/%s", cache->folder, ck_hex(key).text);
}

bool ck_cache_has(struct ck_arena *arena, const struct ck_cache *cache, struct ck_digest key)
{
    return cache->folder && ck_file_touch(entry_path(arena, cache, key));
}

bool ck_cache_get(struct ck_arena *arena, const struct ck_cache *cache, struct ck_digest key,
                  struct ck_result *result)
{
    if (!cache->folder)
        return false;
    const char *path = entry_path(arena, cache, key);
    struct ck_bytes entry;
    if (!ck_read_file(arena, path, (size_t)4 << 30, &entry) || entry.size <= sizeof key)
        return false;
    const struct ck_bytes log = ck_string_bytes(entry.data + sizeof key);
    if (sizeof key + log.size == entry.size)
        return false;
    const struct ck_bytes data = {log.data + log.size + 1, entry.size - sizeof key - log.size - 1};
    const struct ck_digest sha256 = ck_sha256(data.data, data.size);
    if (!ck_digest_equal(checksum(key, log.data, sha256), ck_digest_at((const uint8_t *)entry.data)))
        return false;
    *result = (struct ck_result){data, log, sha256};
    ck_file_touch(path);
    return true;
}

void ck_cache_put(struct ck_arena *arena, struct ck_cache *cache, struct ck_digest key,
                  struct ck_result result)
{
    if (!cache->folder)
        return;
    const size_t log_size = result.log.size ? strlen(result.log.data) : 0;
    struct ck_text entry = ck_text(arena);
    ck_extend(&entry, sizeof key);
    ck_append(&entry, result.log.data, log_size);
    ck_extend(&entry, 1);
    ck_append(&entry, result.data.data, result.data.size);
    memcpy(entry.data,
           checksum(key, entry.data + sizeof key, ck_sha256(result.data.data, result.data.size)).bytes,
           sizeof key);
    if (ck_make_private_folders(arena, cache->folder) &&
        ck_replace_file(arena, entry_path(arena, cache, key), ck_text_bytes(&entry)))
        cache->grown = true;
    else
        cache->unwritable = true;
}

struct stored {
    const char *path;
    uint64_t size;
    int64_t used;
};

CK_COMPARE_NUMBER(compare_use, struct stored, used)

void ck_cache_trim(struct ck_arena *arena, const struct ck_cache *cache)
{
    if (!cache->grown)
        return;
    CK_LIST(struct stored) entries = {0};
    uint64_t total = 0;
    const ck_strings names = ck_list_folder(arena, cache->folder);
    for (size_t i = 0; i < names.count; i++) {
        /* Only what starts with a key is ours, a killed writer's leavings included. */
        const char *path = ck_path_join(arena, cache->folder, names.items[i]);
        if (strspn(names.items[i], "0123456789abcdef") != 2 * sizeof(struct ck_digest))
            continue;
        const struct ck_file_status status = ck_file_status(path);
        CK_PUSH(arena, entries) = (struct stored){path, status.size, status.modified};
        total += status.size;
    }
    CK_SORT(entries, compare_use);
    for (size_t i = 0; i < entries.count && total > cache->limit; i++) {
        remove(entries.items[i].path);
        total -= entries.items[i].size;
    }
}
