#include "inspect/walk.h"

#include "inspect/archive.h"
#include "inspect/spool.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    DEEPEST_NESTING = 6,
    MOST_MEMBERS = 1000000,
    LONGEST_NAME = 4096,
    MEMBER_COST = 512 /* against the allowance, beside its name and its bytes */
};

struct walker {
    const struct walk *walk;
    const char *root; /* the real path of the folder that was named */
    json_t *names;    /* how often each has been given out */
    size_t members;
    uint64_t allowance;
};

/* A file that is open, and where it was found. */
struct place {
    struct ck_arena *arena; /* holds the bytes */
    const char *name;
    cukiln_blob bytes;
    int depth; /* how many archives it lies in */
    bool is_whole_input;
};

bool allowance_spend(uint64_t *allowance, uint64_t size)
{
    if (size > *allowance)
        return ck_error("it unpacks to more than the limit, which is %d MB and %d times the size of the file",
                        ALLOWANCE_BASE >> 20, ALLOWANCE_RATIO);
    *allowance -= size;
    return true;
}

/* An archive can give a member any name, such as "/etc/passwd" or "../../x". */
static const char *harmless_path(struct ck_arena *arena, const char *path)
{
    char *text = ck_format(arena, "%s", json_string_value(json_owned(arena, json_lenient(path))));
    for (unsigned char *at = (unsigned char *)text; *at; at++)
        if (*at < ' ' || *at == 0x7f || *at == '\\')
            *at = '_';
    ck_strings parts = {0};
    for (const char *part; (part = strsep(&text, "/"));)
        if (*part && strcmp(part, ".") != 0)
            ck_strings_add(arena, &parts, strcmp(part, "..") == 0 ? "__" : part);
    return parts.count > 0 ? ck_strings_join(arena, parts, "/") : "unnamed";
}

/* Two members of an archive may have one name. The second then becomes NAME~2. */
static const char *unique_name(struct walker *walker, struct ck_arena *scratch, const char *name)
{
    for (json_t *uses; (uses = json_object_get(walker->names, name));) {
        json_integer_set(uses, json_integer_value(uses) + 1);
        name = ck_format(scratch, "%s~%" JSON_INTEGER_FORMAT, name, json_integer_value(uses));
    }
    json_object_set_new(walker->names, name, json_integer(1));
    return json_object_iter_key(json_object_iter_at(walker->names, name));
}

static bool note_unreadable(const struct walker *walker, const char *name)
{
    finding(walker->walk->findings, "unreadable", "%s: %s", name, cukiln_error_message());
    return true;
}

static bool refuse_archive(const struct place *archive)
{
    return ck_error("%s: %s; if you trust it, unpack it and name the folder", archive->name,
                    cukiln_error_message());
}

static bool visit_leaf(struct walker *walker, const struct place *place)
{
    const char *name = unique_name(walker, place->arena, harmless_path(place->arena, place->name));
    struct member member = {name, place->bytes, place->is_whole_input, &walker->allowance, false};
    const bool visited = walker->walk->visit(walker->walk->context, &member);
    if (member.keep) {
        *ck_subarena(walker->walk->findings->arena) = *place->arena;
        *place->arena = (struct ck_arena){0};
    }
    return visited;
}

/* NOLINTBEGIN(misc-no-recursion): DEEPEST_NESTING bounds the archives, and a path's length the folders */
static bool visit_place(struct walker *walker, const struct place *place);

static bool count_member(struct walker *walker, const char *name)
{
    if (++walker->members > MOST_MEMBERS)
        return ck_error("it has more members than the limit of %d", MOST_MEMBERS);
    if (strlen(name) > LONGEST_NAME)
        return ck_error("a member's name is longer than the limit of %d bytes", LONGEST_NAME);
    return allowance_spend(&walker->allowance, MEMBER_COST + strlen(name));
}

static bool visit_member(struct walker *walker, struct ck_arena *arena, const struct place *archive,
                         const struct archive_member *member)
{
    const char *name =
        archive->is_whole_input ? member->name : ck_format(arena, "%s/%s", archive->name, member->name);
    if (!allowance_spend(&walker->allowance, member->cost) || !count_member(walker, name))
        return refuse_archive(archive);
    return member->bytes.size == 0 ||
           visit_place(walker, &(struct place){arena, name, member->bytes, archive->depth + 1, false});
}

static bool visit_members(struct walker *walker, const struct place *archive, struct archive_reader *reader)
{
    for (;;) {
        struct ck_arena scratch = {0};
        struct archive_member member;
        const enum archive_step step = archive_next(&scratch, reader, walker->allowance, &member);
        const bool visited = step == ARCHIVE_STEP_MEMBER && visit_member(walker, &scratch, archive, &member);
        ck_arena_free(&scratch);
        if (step == ARCHIVE_STEP_END)
            return true;
        if (step == ARCHIVE_STEP_FAULT)
            return note_unreadable(walker, archive->name);
        if (!visited)
            return false;
    }
}

static bool visit_place(struct walker *walker, const struct place *place)
{
    const enum archive_kind kind = archive_recognize(place->bytes);
    if (kind == ARCHIVE_KIND_NONE ||
        (kind == ARCHIVE_KIND_STATIC_LIBRARY && !walker->walk->opens_static_libraries))
        return visit_leaf(walker, place);
    if (kind == ARCHIVE_KIND_APPENDED_ZIP && !visit_leaf(walker, place))
        return false;
    if (place->depth == DEEPEST_NESTING) {
        ck_error("archives are nested deeper than the limit of %d", DEEPEST_NESTING);
        return refuse_archive(place);
    }
    struct archive_reader *reader = archive_open(place->arena, place->bytes, ck_path_name(place->name));
    return reader ? visit_members(walker, place, reader) : note_unreadable(walker, place->name);
}

/* `name` is NULL for the file that the user named. */
static bool visit_file(struct walker *walker, const char *path, const char *name)
{
    struct ck_arena scratch = {0};
    cukiln_blob bytes;
    if (!ck_map_file(path, &bytes))
        return name && note_unreadable(walker, name);
    unmap_with_arena(&scratch, bytes);
    walker->allowance = ALLOWANCE_BASE + (uint64_t)bytes.size * ALLOWANCE_RATIO;
    const bool visited =
        visit_place(walker, &(struct place){&scratch, name ? name : ck_path_name(path), bytes, 0, !name});
    ck_arena_free(&scratch);
    return visited;
}

/* No link is followed. What one leads to inside the folder is visited under its own name. */
static void note_link(const struct walker *walker, struct ck_arena *scratch, const char *path,
                      const char *name)
{
    struct ck_arena *arena = walker->walk->findings->arena;
    const char *target = ck_path_real(scratch, path);
    if (walker->walk->links_out && target && !ck_path_below(walker->root, target) &&
        ck_file_status(target).kind != CK_FILE_SPECIAL)
        ck_strings_add(arena, walker->walk->links_out, harmless_path(arena, name));
}

static bool is_skipped(const struct walk *walk, const char *path)
{
    return walk->skips && walk->skips(walk->context, path);
}

static bool visit_folder(struct walker *walker, const char *folder, const char *prefix)
{
    if (access(folder, R_OK | X_OK) != 0) {
        ck_error("cannot read %s: %s", folder, strerror(errno));
        return *prefix && note_unreadable(walker, prefix);
    }
    struct ck_arena scratch = {0};
    const ck_strings names = ck_list_folder(&scratch, folder);
    bool go_on = true;
    for (size_t i = 0; go_on && i < names.count; i++) {
        const char *path = ck_path_join(&scratch, folder, names.items[i]);
        const char *name = ck_format(&scratch, "%s%s", prefix, names.items[i]);
        const enum ck_file_kind kind = ck_link_status(path).kind;
        if (kind == CK_FILE_FOLDER)
            go_on = visit_folder(walker, path, ck_format(&scratch, "%s/", name));
        else if (kind == CK_FILE_LINK)
            note_link(walker, &scratch, path, name);
        else if (kind != CK_FILE_SPECIAL && !is_skipped(walker->walk, path))
            go_on = visit_file(walker, path, name);
    }
    ck_arena_free(&scratch);
    return go_on;
}
/* NOLINTEND(misc-no-recursion) */

bool walk_files(const struct walk *walk, const char *path)
{
    struct ck_arena *arena = walk->findings->arena;
    struct walker walker = {walk, ck_path_real(arena, path), .names = json_owned(arena, json_object())};
    const bool is_folder = walker.root && ck_file_status(path).kind == CK_FILE_FOLDER;
    const bool walked = is_folder ? visit_folder(&walker, path, "") : visit_file(&walker, path, NULL);
    clear_progress();
    return walked;
}
