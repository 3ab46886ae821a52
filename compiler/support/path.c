#include "support/path.h"

#include "support/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* in a row, as for Linux itself */
};

const char *ck_path_join(struct ck_arena *arena, const char *folder, const char *path)
{
    if (path[0] == '/' || strcmp(folder, ".") == 0)
        return path;
    return ck_format(arena, "%s%s%s", folder, ck_ends_with(folder, "/") ? "" : "/", path);
}

const char *ck_path_folder(struct ck_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : ck_copy(arena, path, (size_t)(slash - path));
}

const char *ck_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool ck_path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

const char *ck_path_tidy(struct ck_arena *arena, const char *path)
{
    char *tidy = ck_alloc(arena, strlen(path) + 1, 1);
    size_t size = 0;
    if (*path == '/')
        tidy[size++] = '/';
    while (*path) {
        const size_t length = strcspn(path, "/");
        if (length > 1 || (length == 1 && *path != '.')) {
            if (size > 0 && tidy[size - 1] != '/')
                tidy[size++] = '/';
            memcpy(tidy + size, path, length);
            size += length;
        }
        path += length + (path[length] == '/');
    }
    return size ? tidy : ".";
}

const char *ck_path_real(struct ck_arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    return real ? ck_own(arena, real, free) : NULL;
}

const char *ck_path_absolute(struct ck_arena *arena, const char *path)
{
    const char *here = ck_path_real(arena, ".");
    return here ? ck_path_join(arena, here, path) : path;
}

const char *ck_path_follow_links(struct ck_arena *arena, const char *path)
{
    for (int depth = 0; depth < MOST_LINKS && ck_link_status(path).kind == CK_FILE_LINK; depth++)
        path = ck_path_join(arena, ck_path_folder(arena, path), ck_link_target(arena, path));
    return path;
}

const char *ck_path_below(const char *folder, const char *path)
{
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(folder, path, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return path[length] && path[length + 1] ? path + length + 1 : ".";
}

bool ck_path_is_below_any(ck_strings folders, const char *path)
{
    for (size_t i = 0; i < folders.count; i++)
        if (ck_path_below(folders.items[i], path))
            return true;
    return false;
}

const char *ck_find_file(struct ck_arena *arena, ck_strings folders, ck_strings names)
{
    for (size_t i = 0; i < folders.count * names.count; i++) {
        const char *path = ck_path_join(arena, folders.items[i / names.count], names.items[i % names.count]);
        if (access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

static const char *as_program(struct ck_arena *arena, const char *path)
{
    struct stat status;
    if (access(path, X_OK) != 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    const char *folder = ck_path_real(arena, ck_path_folder(arena, path));
    return folder ? ck_path_join(arena, folder, ck_path_name(path)) : NULL;
}

const char *ck_find_program_on(struct ck_arena *arena, const char *name, const char *folders)
{
    if (strchr(name, '/'))
        return as_program(arena, name);
    const char *found = NULL;
    while (!found && folders && *folders) {
        const size_t length = strcspn(folders, ":");
        if (length > 0)
            found = as_program(arena, ck_format(arena, "%.*s/%s", (int)length, folders, name));
        folders += length + (folders[length] == ':');
    }
    return found;
}

const char *ck_find_program(struct ck_arena *arena, const char *name)
{
    return ck_find_program_on(arena, name, secure_getenv("PATH"));
}

const char *ck_path_between(struct ck_arena *arena, const char *folder, const char *path)
{
    struct ck_text climb = ck_text(arena);
    for (; !ck_path_below(folder, path); folder = ck_path_folder(arena, folder))
        ck_print(&climb, "../");
    ck_print(&climb, "%s", ck_path_below(folder, path));
    return ck_path_tidy(arena, climb.data);
}
