#include "cache/inputs.h"

#include "base/file.h"
#include "base/path.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A path's facts never change once they are in the tree. */
struct file {
    const char *path;
    bool exists;
    struct timespec changed;
    struct ck_digest sha256;
    const char *included; /* names, one a line */
};

static int compare_files(const void *left, const void *right)
{
    const struct file *a = left;
    const struct file *b = right;
    return strcmp(a->path, b->path);
}

static void close_files(void *object)
{
    struct ck_files *files = object;
    tdestroy(files->tree, free);
    pthread_mutex_destroy(&files->lock);
}

struct ck_files *ck_files_open(struct ck_arena *arena, const char *root)
{
    struct ck_files *files = ck_alloc(arena, 1, sizeof *files);
    files->root = root;
    pthread_mutex_init(&files->lock, NULL);
    return ck_own(arena, files, close_files);
}

ck_strings ck_included_names(struct ck_arena *arena, const char *text)
{
    ck_strings names = {0};
    for (const char *at = text; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t(");
        const size_t length = *at == '"' || *at == '<' ? strcspn(at + 1, "\"<>\n") : 0;
        if (length > 0)
            ck_strings_add(arena, &names, ck_copy(arena, at + 1, length));
    }
    return names;
}

static struct file examine(struct ck_arena *arena, const char *root, struct file file)
{
    const char *path = ck_path_join(arena, root, file.path);
    struct stat status;
    struct ck_bytes bytes;
    file.included = "";
    file.exists = stat(path, &status) == 0;
    if (!file.exists)
        return file;
    file.changed = status.st_ctim;
    struct ck_arena *scratch = ck_subarena(arena); /* so that a thousand headers reuse the same memory */
    file.exists = ck_read_file(scratch, path, SIZE_MAX, &bytes);
    if (file.exists) {
        file.sha256 = ck_sha256(bytes.data, bytes.size);
        file.included = ck_strings_join(arena, ck_included_names(scratch, bytes.data), "\n");
    }
    ck_arena_free(scratch);
    return file;
}

static const struct file *look_at(struct ck_arena *arena, struct ck_files *files, const char *path)
{
    const struct file key = {.path = path};
    pthread_mutex_lock(&files->lock);
    struct file **node = tfind(&key, &files->tree, compare_files);
    const struct file *known = node ? *node : NULL;
    pthread_mutex_unlock(&files->lock);
    if (known)
        return known;

    const struct file seen = examine(arena, files->root, key);
    struct file *kept = malloc(sizeof *kept + strlen(path) + strlen(seen.included) + 2);
    if (!kept)
        ck_exhausted(arena);
    char *strings = (char *)(kept + 1);
    *kept = seen;
    kept->path = strings;
    strings = stpcpy(strings, path) + 1;
    kept->included = strings;
    stpcpy(strings, seen.included);

    pthread_mutex_lock(&files->lock);
    node = tsearch(kept, &files->tree, compare_files);
    known = node ? *node : NULL;
    pthread_mutex_unlock(&files->lock);
    if (known != kept) /* another thread was quicker */
        free(kept);
    if (!known)
        ck_exhausted(arena);
    return known; /* NOLINT(clang-analyzer-unix.Malloc): the tree holds it */
}

struct keyer {
    struct ck_arena *arena;
    const struct ck_compile *compile;
    ck_inputs inputs;
    struct ck_hasher hasher;
    int64_t newest; /* the last change to any candidate */
};

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* A header that appears earlier on the search path, or that __has_include now finds, changes a compile though
 * no file that it read has changed. So the key also covers what the included names find in the user's
 * folders. */
static void hash_candidates(struct keyer *keyer, const char *folder, const char *names)
{
    char path[8192];
    const size_t start = strcmp(folder, ".") == 0 ? 0 : strlen(folder) + 1;
    for (size_t length; *names; names += length + (names[length] != '\0')) {
        length = strcspn(names, "\n");
        if (start + length >= sizeof path)
            continue;
        *stpcpy(path, folder) = '/';
        *(char *)mempcpy(path + start, names, length) = '\0';
        const struct file *file =
            look_at(keyer->arena, keyer->compile->files, names[0] == '/' ? path + start : path);
        if (!file->exists)
            continue;
        ck_hash_string(&keyer->hasher, file->path);
        bool like_an_input =
            false; /* under #pragma once, gcc passes over a copy of a header that it has read */
        CK_EACH (const struct ck_input, input, keyer->inputs)
            like_an_input |= input->sha256.bytes[0] == file->sha256.bytes[0] &&
                             ck_digest_equal(input->sha256, file->sha256);
        ck_hash_bytes(&keyer->hasher, &like_an_input, sizeof like_an_input);
        keyer->newest =
            nanoseconds(file->changed) > keyer->newest ? nanoseconds(file->changed) : keyer->newest;
    }
}

static void hash_in_every_folder(struct keyer *keyer, const char *names)
{
    for (size_t i = 0; i < keyer->compile->include.count; i++)
        hash_candidates(keyer, keyer->compile->include.items[i], names);
}

static void hash_input(struct keyer *keyer, const struct ck_input *input)
{
    const struct ck_compile *compile = keyer->compile;
    const char *included = look_at(keyer->arena, compile->files, input->path)->included;
    bool is_users = input->path[0] != '/' || ck_path_below(compile->source_folder, input->path);
    ck_hash_string(&keyer->hasher, input->path);
    ck_hash_digest(&keyer->hasher, input->sha256);
    for (size_t i = 0; i < compile->include.count; i++) {
        const char *name =
            ck_path_below(compile->include.items[i], input->path); /* a macro may have spelt it */
        if (name) {
            hash_in_every_folder(keyer, name);
            hash_candidates(keyer, compile->source_folder, name);
            is_users = true;
        }
    }
    if (is_users)
        hash_candidates(keyer, ck_path_folder(keyer->arena, input->path), included);
    hash_in_every_folder(keyer, included);
}

static struct ck_digest result_key(struct ck_arena *arena, const struct ck_compile *compile, ck_inputs inputs,
                                   int64_t *newest)
{
    struct keyer keyer = {arena, compile, inputs, ck_cache_key("result"), 0};
    const char *probed = ck_strings_join(arena, compile->probed, "\n");
    ck_hash_digest(&keyer.hasher, compile->settings);
    hash_candidates(&keyer, ".", probed);
    hash_in_every_folder(&keyer, probed);
    CK_EACH (const struct ck_input, input, inputs)
        hash_input(&keyer, input);
    *newest = keyer.newest;
    return ck_hash_end(&keyer.hasher);
}

/* The list is a run of records: a SHA-256, then a path and its NUL. */
bool ck_compile_key(struct ck_arena *arena, const struct ck_compile *compile, struct ck_digest *key,
                    ck_inputs *inputs, const char **why)
{
    struct ck_result list;
    *inputs = (ck_inputs){0};
    *why = NULL;
    if (!ck_cache_get(arena, compile->cache, compile->settings, &list))
        return false;
    for (size_t at = 0; at + sizeof(struct ck_digest) < list.data.size;) {
        const struct ck_digest before = ck_digest_at((const uint8_t *)list.data.data + at);
        const char *path = list.data.data + at + sizeof before;
        const struct file *file = look_at(arena, compile->files, path);
        if (!*why && !ck_digest_equal(file->sha256, before))
            *why = ck_format(arena, "%s %s", path, file->exists ? "changed" : "is gone");
        CK_PUSH(arena, *inputs) = (struct ck_input){file->path, file->sha256};
        at += sizeof before + strlen(path) + 1;
    }
    *key = result_key(arena, compile, *inputs, &(int64_t){0});
    return true;
}

bool ck_compile_find(struct ck_arena *arena, const struct ck_compile *compile, struct ck_result *result,
                     ck_inputs *inputs, const char **why)
{
    struct ck_digest key;
    if (!ck_compile_key(arena, compile, &key, inputs, why))
        return false;
    if (ck_cache_get(arena, compile->cache, key, result))
        return true;
    *why = *why ? *why : "a header appeared or vanished, or the cache lost the result";
    return false;
}

bool ck_compile_inputs(struct ck_arena *arena, const struct ck_compile *compile, ck_strings paths,
                       struct timespec started, ck_inputs *inputs)
{
    *inputs = (ck_inputs){0};
    for (size_t i = 0; i < paths.count; i++)
        paths.items[i] = ck_path_tidy(arena, paths.items[i]);
    ck_strings_sort(&paths);
    for (size_t i = 0; i < paths.count; i++) {
        const struct file *file = look_at(arena, compile->files, paths.items[i]);
        struct stat status = {0};
        if (stat(ck_path_join(arena, compile->files->root, file->path), &status) != 0 && !file->exists)
            continue; /* a header that the compiler holds in memory */
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        const int64_t changed = nanoseconds(file->changed);
        if (!file->exists || changed != nanoseconds(status.st_ctim) ||
            (changed >= nanoseconds(started) && changed <= nanoseconds(now)))
            return ck_error("%s changed while it was being compiled: build again", file->path);
        CK_PUSH(arena, *inputs) = (struct ck_input){file->path, file->sha256};
    }
    return true;
}

bool ck_compile_store(struct ck_arena *arena, const struct ck_compile *compile, ck_inputs inputs,
                      struct timespec started, struct ck_result result)
{
    if (!compile->cache->folder)
        return false;
    int64_t newest;
    const struct ck_digest key = result_key(arena, compile, inputs, &newest);
    if (newest >= nanoseconds(started)) /* the compiler may not have seen that header */
        return false;
    struct ck_text list = {.arena = arena};
    CK_EACH (const struct ck_input, input, inputs) {
        ck_append(&list, input->sha256.bytes, sizeof input->sha256.bytes);
        ck_append(&list, input->path, strlen(input->path) + 1);
    }
    ck_cache_put(arena, compile->cache, key, result);
    ck_cache_put(arena, compile->cache, compile->settings, (struct ck_result){.data = ck_text_bytes(&list)});
    return true;
}
