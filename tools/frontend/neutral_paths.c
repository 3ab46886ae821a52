#include "frontend/neutral_paths.h"

#include "support/path.h"

#include <string.h>

bool path_is_private(const char *path)
{
    return path[0] == '/' && !ck_starts_with(path, "/proc/self/");
}

/* gcc reports a system header by its real path, so each folder is known by both. */
struct neutral_paths neutral_paths_start(struct ck_arena *arena, const char *root, ck_strings search_path)
{
    const char *real_root = ck_path_real(arena, root);
    struct neutral_paths paths = {.root = real_root ? real_root : root};
    for (size_t i = 0; i < search_path.count; i++) {
        const char *real = search_path.items[i][0] == '/' ? ck_path_real(arena, search_path.items[i]) : NULL;
        if (real)
            ck_strings_extend(arena, &paths.folders,
                              CK_STRINGS(ck_path_tidy(arena, search_path.items[i]), real));
    }
    return paths;
}

/* The shortest name that an #include could have found the file by, or else the file's own. */
static const char *short_name(ck_strings folders, const char *path)
{
    const char *shortest = NULL;
    for (size_t i = 0; i < folders.count; i++) {
        const char *name = ck_path_below(folders.items[i], path);
        if (name && (!shortest || strlen(name) < strlen(shortest)))
            shortest = name;
    }
    return shortest ? shortest : ck_path_name(path);
}

static bool is_taken(const struct neutral_paths *paths, const char *neutral)
{
    for (size_t i = 0; i < paths->list.count; i++)
        if (strcmp(paths->list.items[i]->neutral, neutral) == 0)
            return true;
    return false;
}

static const char *choose_name(struct ck_arena *arena, const struct neutral_paths *paths, const char *path)
{
    path = ck_path_tidy(arena, path);
    if (ck_path_below(paths->root, path))
        return ck_path_below(paths->root, path);
    const char *name = short_name(paths->folders, path);
    const char *neutral = ck_format(arena, OUTSIDE_MARK "/%s", name);
    for (size_t number = 2; is_taken(paths, neutral); number++)
        neutral = ck_format(arena, OUTSIDE_MARK "%zu/%s", number, name);
    return neutral;
}

struct neutral_path *neutral_path_for(struct ck_arena *arena, struct neutral_paths *paths, const char *path)
{
    for (size_t i = paths->list.count; i-- > 0;)
        if (strcmp(paths->list.items[i]->real, path) == 0)
            return paths->list.items[i];
    struct neutral_path *entry = ck_alloc(arena, 1, sizeof *entry);
    *entry = (struct neutral_path){path, .neutral = choose_name(arena, paths, path)};
    return CK_PUSH(arena, paths->list) = entry;
}

const char *with_real_paths(struct ck_arena *arena, const struct neutral_paths *paths, const char *log)
{
    for (size_t i = 0; i < paths->list.count && strstr(log, OUTSIDE_MARK); i++) {
        const struct neutral_path *entry = paths->list.items[i];
        if (ck_starts_with(entry->neutral, OUTSIDE_MARK)) /* cicc puts the line's number in parentheses */
            log = ck_replace(arena, log, ck_format(arena, "%s(", entry->neutral),
                             ck_format(arena, "%s(", entry->real));
    }
    return log;
}
