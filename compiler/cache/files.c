#include "cache/files.h"

#include "cache/directives.h"
#include "support/file.h"
#include "support/path.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 8192,
    MOST_LINKS = 40 /* as many as Linux follows */
};

struct entry {
    struct ck_seen_file file;
    _Atomic(char *) directives;
    struct entry *next;
    char path[];
};

/* Entries are only ever added, at the head of a bucket, so readers need no lock. */
struct ck_files {
    const char *root;
    _Atomic(struct entry *) buckets[BUCKETS];
};

static void free_entries(void *object)
{
    struct ck_files *files = object;
    for (size_t i = 0; i < BUCKETS; i++) {
        for (struct entry *entry = files->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry->directives);
            free(entry);
        }
    }
}

struct ck_files *ck_files_open(struct ck_arena *arena, const char *root)
{
    struct ck_files *files = ck_alloc(arena, 1, sizeof *files);
    files->root = root;
    return ck_own(arena, files, free_entries);
}

static size_t bucket_of(const char *path)
{
    size_t hash = 0;
    for (; *path; path++)
        hash = hash * 31 + (unsigned char)*path;
    return hash % BUCKETS;
}

static struct entry *find_entry(struct entry *entry, const char *path)
{
    while (entry && strcmp(entry->path, path) != 0)
        entry = entry->next;
    return entry;
}

static bool same_status(struct ck_file_status a, struct ck_file_status b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static struct ck_seen_file examine(struct ck_arena *arena, const char *path,
                                   const struct ck_seen_file *earlier)
{
    struct ck_seen_file file = {.status = ck_file_status(path)};
    if (file.status.kind != CK_FILE_REGULAR)
        return file;
    if (earlier && earlier->settled && same_status(earlier->status, file.status))
        return *earlier;
    struct ck_arena *scratch = ck_subarena(arena); /* so that a thousand headers reuse the same memory */
    struct ck_bytes bytes;
    const bool settled = ck_file_is_settled(file.status);
    if (ck_read_file(scratch, path, SIZE_MAX, &bytes)) {
        file.sha256 = ck_sha256(bytes.data, bytes.size);
        file.settled = settled;
    }
    ck_arena_free(scratch);
    return file;
}

const struct ck_seen_file *ck_files_look(struct ck_arena *arena, struct ck_files *files, const char *path,
                                         const struct ck_seen_file *earlier)
{
    _Atomic(struct entry *) *bucket = &files->buckets[bucket_of(path)];
    struct entry *head = *bucket;
    struct entry *known = find_entry(head, path);
    if (known)
        return &known->file;

    const struct ck_seen_file file = examine(arena, ck_path_join(arena, files->root, path), earlier);
    struct entry *entry = calloc(1, sizeof *entry + strlen(path) + 1);
    if (!entry)
        ck_exhausted(arena);
    entry->file = file;
    entry->file.path = memcpy(entry->path, path, strlen(path) + 1);
    entry->next = head;
    while (!atomic_compare_exchange_weak(bucket, &entry->next, entry)) {
        known = find_entry(entry->next, path);
        if (known) { /* another thread was quicker */
            free(entry);
            return &known->file;
        }
    }
    return &entry->file;
}

const char *ck_files_directives(struct ck_arena *arena, struct ck_files *files,
                                const struct ck_seen_file *file)
{
    struct entry *entry = (struct entry *)file;
    if (entry->directives)
        return entry->directives;
    struct ck_arena *scratch = ck_subarena(arena);
    struct ck_bytes text;
    const bool read = ck_read_file(scratch, ck_path_join(scratch, files->root, file->path), SIZE_MAX, &text);
    char *directives = strdup(read ? ck_directives_of(scratch, text) : "");
    ck_arena_free(scratch);
    if (!directives)
        ck_exhausted(arena);
    if (!atomic_compare_exchange_strong(&entry->directives, &(char *){NULL}, directives))
        free(directives);
    return entry->directives;
}

static enum ck_stability worse(enum ck_stability a, enum ck_stability b)
{
    return a > b ? a : b;
}

/* Judges the last name of a path, in a folder that has stayed in its place. */
static enum ck_stability judge_name(struct ck_file_status status, const char *folder, int64_t time)
{
    const bool touched = ck_file_changed_since(status, time);
    if (status.kind != CK_FILE_ABSENT && status.kind != CK_FILE_FOLDER) {
        if (!touched)
            return CK_STABLE;
        return status.changed >= time ? CK_CHANGED : CK_DOUBTFUL; /* else its time is only rounded */
    }
    /* Nothing can have come or gone here without changing the folder that holds it, and a folder that was
     * moved here would have changed too. */
    const bool may_be_new = status.kind == CK_FILE_ABSENT || touched;
    return may_be_new && ck_file_changed_since(ck_file_status(folder), time) ? CK_DOUBTFUL : CK_STABLE;
}

struct walk {
    struct ck_arena *arena;
    int64_t time;
    ck_strings waiting; /* the path, and the targets of the links on it */
};

static enum ck_stability judge_last_name(struct walk *walk, const char *path, const char *folder)
{
    const struct ck_file_status status = ck_link_status(path);
    if (status.kind == CK_FILE_LINK)
        ck_strings_add(walk->arena, &walk->waiting,
                       ck_path_join(walk->arena, folder, ck_link_target(walk->arena, path)));
    const char *name = ck_path_name(path);
    return strcmp(name, "..") == 0 || strcmp(name, ".") == 0 ? CK_STABLE
                                                             : judge_name(status, folder, walk->time);
}

/* Judges every name on the waiting paths, from the last back to the root or to `stable_folder`. */
static enum ck_stability judge_paths(struct walk *walk, const char *root, const char *stable_folder)
{
    enum ck_stability stability = CK_STABLE;
    for (size_t i = 0; i < walk->waiting.count; i++) {
        if (i > MOST_LINKS)
            return CK_DOUBTFUL;
        const char *path = ck_path_tidy(walk->arena, walk->waiting.items[i]);
        while (strcmp(path, root) != 0 && strcmp(path, stable_folder) != 0 && strcmp(path, "/") != 0 &&
               strcmp(path, ".") != 0) {
            const char *folder = ck_path_folder(walk->arena, path);
            stability = worse(stability, judge_last_name(walk, path, folder));
            path = folder;
        }
    }
    return stability;
}

enum ck_stability ck_files_stability(struct ck_arena *arena, const struct ck_files *files,
                                     const struct ck_seen_file *file, int64_t time,
                                     const char **stable_folder)
{
    const char *root = ck_path_tidy(arena, files->root);
    const char *path = ck_path_tidy(arena, ck_path_join(arena, root, file->path));
    const struct ck_file_status now = ck_file_status(path);
    if (now.kind != file->status.kind || (now.kind == CK_FILE_REGULAR && !same_status(now, file->status)))
        return CK_CHANGED;
    const bool status_says_little = now.kind == CK_FILE_REGULAR && !file->settled;
    if (status_says_little && !ck_digest_equal(examine(arena, path, NULL).sha256, file->sha256))
        return CK_CHANGED;
    struct walk walk = {arena, time, {0}};
    ck_strings_add(arena, &walk.waiting, path);
    const enum ck_stability stability = judge_paths(&walk, root, *stable_folder ? *stable_folder : root);
    if (stability == CK_STABLE)
        *stable_folder = ck_path_folder(arena, path);
    return stability;
}
