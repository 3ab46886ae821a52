/* The list of paths is a run of `struct record`, each followed by its path and a NUL. */
#include "cache/inputs.h"

#include "support/path.h"

#include <string.h>

enum role {
    ROLE_INPUT = 1, /* a name led to this file, so the depfile and the manifest list it */
    ROLE_ENTERED = 2,
    /* It matters which file or folder this is, and not only what it holds. #pragma once and the removal of
     * repeated folders go by inode or by time. */
    ROLE_IDENTITY = 4,
    ROLE_WANTED = 8,        /* a header here would have been taken */
    ROLE_WANTED_FOLDER = 16 /* or one below this folder, which is missing */
};

struct record {
    struct ck_file_status status;
    struct ck_digest sha256;
    uint32_t roles;
    uint32_t settled;
};

struct dependency {
    const struct ck_seen_file *file;
    uint32_t roles;
};

typedef CK_LIST(struct dependency) dependency_list;

static struct ck_digest result_key(const struct ck_compile *compile, dependency_list dependencies)
{
    struct ck_hasher hasher = ck_cache_key("result");
    ck_hash_digest(&hasher, compile->settings);
    CK_EACH (const struct dependency, dependency, dependencies) {
        const struct ck_file_status status = dependency->file->status;
        const uint8_t facts[] = {(uint8_t)dependency->roles, (uint8_t)status.kind};
        const uint64_t identity[] = {status.device, status.inode,
                                     status.kind == CK_FILE_REGULAR ? (uint64_t)status.modified : 0};
        ck_hash_string(&hasher, dependency->file->path);
        ck_hash_bytes(&hasher, facts, sizeof facts);
        if (status.kind == CK_FILE_REGULAR)
            ck_hash_digest(&hasher, dependency->file->sha256);
        if (dependency->roles & ROLE_IDENTITY)
            ck_hash_bytes(&hasher, identity, sizeof identity);
    }
    return ck_hash_end(&hasher);
}

bool ck_input_is_absent(const struct ck_input *input)
{
    return ck_digest_equal(input->sha256, (struct ck_digest){{0}});
}

/* The paths are those that `files` keeps, since they must outlive the arena. */
static ck_inputs inputs_among(struct ck_arena *arena, struct ck_files *files, dependency_list dependencies)
{
    ck_inputs inputs = {0};
    CK_EACH (const struct dependency, dependency, dependencies) {
        const char *path = dependency->file->path;
        if (dependency->roles & ROLE_INPUT)
            CK_PUSH(arena, inputs) = (struct ck_input){path, dependency->file->sha256};
        if (dependency->roles & ROLE_WANTED)
            CK_PUSH(arena, inputs) = (struct ck_input){.path = path};
        if (dependency->roles & ROLE_WANTED_FOLDER)
            CK_PUSH(arena, inputs) = (struct ck_input){
                .path = ck_files_look(arena, files, ck_format(arena, "%s/", path), NULL)->path};
    }
    return inputs;
}

/* NULL if there is none. */
static const char *describe_change(const struct record *before, const struct ck_seen_file *now)
{
    if (before->status.kind == now->status.kind)
        return ck_digest_equal(before->sha256, now->sha256) ? NULL : "changed";
    return now->status.kind == CK_FILE_ABSENT ? "is gone" : "appeared";
}

bool ck_compile_find(struct ck_arena *arena, const struct ck_compile *compile, struct ck_found *found)
{
    struct ck_result list;
    *found = (struct ck_found){0};
    if (!ck_cache_get(arena, compile->cache, compile->settings, &list))
        return false;
    dependency_list dependencies = {0};
    for (size_t at = 0; at + sizeof(struct record) < list.data.size;) {
        struct record record;
        memcpy(&record, list.data.data + at, sizeof record);
        const char *path = list.data.data + at + sizeof record;
        const struct ck_seen_file earlier = {path, record.status, record.sha256, record.settled != 0};
        const struct ck_seen_file *file = ck_files_look(arena, compile->files, path, &earlier);
        const char *change = describe_change(&record, file);
        if (change && !found->change)
            found->change = ck_format(arena, "%s %s", path, change);
        CK_PUSH(arena, dependencies) = (struct dependency){file, record.roles};
        at += sizeof record + strlen(path) + 1;
    }
    found->key = result_key(compile, dependencies);
    found->inputs = inputs_among(arena, compile->files, dependencies);
    return true;
}

const char *ck_defines_source(struct ck_arena *arena, ck_strings defines)
{
    struct ck_text text = ck_text(arena);
    for (size_t i = 0; i < defines.count; i++) {
        const char *equals = strchrnul(defines.items[i], '=');
        ck_print(&text, "#define %.*s %s\n", (int)(equals - defines.items[i]), defines.items[i],
                 *equals ? equals + 1 : "1");
    }
    return ck_text_bytes(&text).data;
}

struct recorder {
    struct ck_arena *arena;
    struct ck_files *files;
    dependency_list dependencies;
    bool sure;
};

static const struct ck_seen_file *look_at(const struct recorder *recorder, const char *path)
{
    return ck_files_look(recorder->arena, recorder->files, ck_path_tidy(recorder->arena, path), NULL);
}

static void depend_on(struct recorder *recorder, const struct ck_seen_file *file, uint32_t roles)
{
    CK_PUSH(recorder->arena, recorder->dependencies) = (struct dependency){file, roles};
}

/* A missing folder stands for all that was looked for below it, which keeps the list short. */
static const struct ck_seen_file *look_below(const struct recorder *recorder, const char *folder,
                                             const char *name, bool *lacks_folder)
{
    *lacks_folder = true;
    char *path = ck_format(recorder->arena, "%s", ck_path_join(recorder->arena, folder, name));
    for (char *slash = path + strlen(path) - strlen(name); *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        const struct ck_seen_file *above = look_at(recorder, path);
        if (above->status.kind == CK_FILE_ABSENT)
            return above;
        *slash = '/';
    }
    *lacks_folder = false;
    return look_at(recorder, path);
}

/* The search goes on past the first find, as #include_next would. */
static void add_lookup(struct recorder *recorder, const struct ck_lookup *lookup, ck_strings folders)
{
    bool found = false;
    for (size_t i = lookup->beside ? 0 : 1; i <= folders.count; i++) {
        bool lacks_folder;
        const struct ck_seen_file *file =
            look_below(recorder, i == 0 ? lookup->beside : folders.items[i - 1], lookup->name, &lacks_folder);
        const bool regular = file->status.kind == CK_FILE_REGULAR;
        const enum role role = regular ? ROLE_INPUT : lacks_folder ? ROLE_WANTED_FOLDER : ROLE_WANTED;
        depend_on(recorder, file, found ? 0 : role);
        found |= regular;
        recorder->sure &= file->status.kind != CK_FILE_SPECIAL;
    }
}

static int compare_lookups(const void *left, const void *right)
{
    const struct ck_lookup *a = left;
    const struct ck_lookup *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->beside ? a->beside : "", b->beside ? b->beside : "");
}

CK_COMPARE_TEXT(compare_paths, struct dependency, file->path)

static int compare_contents(const void *a, const void *b)
{
    return memcmp(&((const struct dependency *)a)->file->sha256,
                  &((const struct dependency *)b)->file->sha256, sizeof(struct ck_digest));
}

static void merge_repeats(dependency_list *list)
{
    CK_SORT(*list, compare_paths);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (kept > 0 && list->items[kept - 1].file == list->items[i].file)
            list->items[kept - 1].roles |= list->items[i].roles;
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

/* The headers that were entered, and the names that they and the source may have tested for. */
static ck_lookups add_entered(struct recorder *recorder, const struct ck_trace *trace)
{
    struct ck_arena *arena = recorder->arena;
    if (trace->source)
        depend_on(recorder, look_at(recorder, trace->source), ROLE_INPUT | ROLE_ENTERED);
    for (size_t i = 0; i < trace->headers.count; i++)
        depend_on(recorder, look_at(recorder, trace->headers.items[i]), ROLE_ENTERED);
    merge_repeats(&recorder->dependencies);

    ck_directive_list directives = {0};
    if (trace->text)
        CK_PUSH(arena, directives) =
            (struct ck_directives){".", ck_directives_of(arena, ck_string_bytes(trace->text))};
    CK_EACH (const struct dependency, entered, recorder->dependencies) {
        const struct ck_seen_file *file = entered->file;
        recorder->sure &= file->status.kind == CK_FILE_REGULAR;
        CK_PUSH(arena, directives) = (struct ck_directives){
            ck_path_folder(arena, file->path), ck_files_directives(arena, recorder->files, file)};
    }
    ck_lookups tested = {0};
    recorder->sure &= ck_tested_headers(arena, directives, &tested);
    return tested;
}

static void add_lookups(struct recorder *recorder, const struct ck_trace *trace, ck_lookups lookups)
{
    CK_EXTEND(recorder->arena, lookups, trace->lookups);
    CK_SORT(lookups, compare_lookups);
    CK_EACH (const struct ck_lookup, lookup, lookups)
        if (lookup == lookups.items || compare_lookups(lookup - 1, lookup) != 0)
            add_lookup(recorder, lookup, trace->folders);

    for (size_t i = 0; i < trace->ignored_folders.count; i++) {
        if (ck_strings_have(trace->folders, trace->ignored_folders.items[i]))
            continue;
        const struct ck_seen_file *folder = look_at(recorder, trace->ignored_folders.items[i]);
        depend_on(recorder, folder,
                  ROLE_IDENTITY | (folder->status.kind == CK_FILE_ABSENT ? ROLE_WANTED_FOLDER : 0));
    }
    merge_repeats(&recorder->dependencies);
}

/* Sets the roles of files with the same contents. gcc reports a system header by its real path, and that
 * file is no input of its own if it is a copy of the one that the name led to. */
static void mark_copies(struct dependency *first, const struct dependency *end)
{
    size_t used = 0;
    bool has_input = false;
    for (const struct dependency *copy = first; copy < end; copy++) {
        used += copy->roles != 0;
        has_input |= copy->roles & ROLE_INPUT;
    }
    for (struct dependency *copy = first; copy < end; copy++) {
        if (copy->file->status.kind != CK_FILE_REGULAR)
            continue;
        if ((copy->roles & ROLE_ENTERED) && (!has_input || copy->file->path[0] != '/'))
            copy->roles |= ROLE_INPUT;
        if (used > 0 && end - first > 1)
            copy->roles |= ROLE_IDENTITY;
    }
}

static void mark_all_copies(dependency_list list)
{
    CK_SORT(list, compare_contents);
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && compare_contents(&list.items[first], &list.items[end]) == 0)
            end++;
        mark_copies(&list.items[first], &list.items[end]);
    }
    CK_SORT(list, compare_paths);
}

static bool check_stability(struct recorder *recorder, int64_t started)
{
    const char *stable_folder = NULL;
    CK_EACH (const struct dependency, dependency, recorder->dependencies) {
        const struct ck_seen_file *file = dependency->file;
        const enum ck_stability stability =
            ck_files_stability(recorder->arena, recorder->files, file, started, &stable_folder);
        const bool read = dependency->roles & (ROLE_INPUT | ROLE_ENTERED);
        const bool absent = file->status.kind == CK_FILE_ABSENT;
        if (read && stability == CK_CHANGED)
            return ck_error("%s changed while it was being compiled: build again", file->path);
        if (read && absent)
            return ck_error("%s vanished while it was being compiled", file->path);
        recorder->sure &= stability == CK_STABLE;
    }
    return true;
}

static struct ck_bytes encode_list(struct ck_arena *arena, dependency_list dependencies)
{
    struct ck_text list = ck_text(arena);
    CK_EACH (const struct dependency, dependency, dependencies) {
        const struct ck_seen_file *file = dependency->file;
        const struct record record = {file->status, file->sha256, dependency->roles, file->settled};
        ck_append(&list, &record, sizeof record);
        ck_append(&list, file->path, strlen(file->path) + 1);
    }
    return ck_text_bytes(&list);
}

bool ck_compile_record(struct ck_arena *arena, const struct ck_compile *compile, const struct ck_trace *trace,
                       struct ck_result result, struct ck_found *recorded)
{
    struct recorder recorder = {arena, compile->files, {0}, !trace->incomplete};
    add_lookups(&recorder, trace, add_entered(&recorder, trace));
    mark_all_copies(recorder.dependencies);
    if (!check_stability(&recorder, trace->started))
        return false;
    *recorded = (struct ck_found){.inputs = inputs_among(arena, compile->files, recorder.dependencies)};
    if (recorder.sure && compile->cache->folder) {
        recorded->key = result_key(compile, recorder.dependencies);
        ck_cache_put(arena, compile->cache, recorded->key, result);
        ck_cache_put(arena, compile->cache, compile->settings,
                     (struct ck_result){.data = encode_list(arena, recorder.dependencies)});
    }
    return true;
}
