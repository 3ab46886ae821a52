#include "frontend/source_copy.h"

#include "support/file.h"
#include "support/path.h"
#include "table/area.h"

#include <string.h>

/* At least as many as any #include climbs by "..". */
static size_t levels_climbed(struct ck_arena *arena, ck_lookups lookups)
{
    size_t most = 0;
    CK_EACH (const struct ck_lookup, lookup, lookups) {
        const char *path = ck_path_join(arena, lookup->beside ? lookup->beside : ".", lookup->name);
        size_t levels = 0;
        for (; (path = strstr(path, "../")); path++)
            levels++;
        most = levels > most ? levels : most;
    }
    return most;
}

bool source_copy_open(struct workspace *work, const char *name, const char *original, ck_lookups lookups,
                      struct source_copy *copy)
{
    struct ck_arena *arena = &work->arena;
    const size_t levels = levels_climbed(arena, lookups);
    for (size_t i = 0; i < levels; i++)
        name = ck_path_join(arena, name, "cukiln_folder");
    *copy = (struct source_copy){original, .path = ck_path_join(arena, name, "cukiln_copy.cu")};
    const char *source = ck_path_join(arena, work->root, original);
    const char *real = ck_path_real(arena, ck_path_folder(arena, source));
    const char *folder = ck_path_join(arena, work->folder, name);
    if (!ck_read_text(arena, source, CK_MAX_ARTIFACT_SIZE, &copy->text) || !ck_make_folders(arena, folder))
        return false;
    for (size_t level = 0; real && level <= levels; level++) {
        const ck_strings names = ck_list_folder(arena, real);
        for (size_t i = 0; i < names.count; i++)
            if (!ck_make_link(ck_path_join(arena, folder, names.items[i]),
                              ck_path_join(arena, real, names.items[i])))
                return false;
        folder = ck_path_folder(arena, folder);
        real = ck_path_folder(arena, real);
    }
    return true;
}

/* It gets the original's time, for __TIMESTAMP__. */
bool source_copy_write(struct workspace *work, const struct source_copy *copy, struct ck_bytes more)
{
    struct ck_arena *arena = &work->arena;
    struct ck_text text = ck_text(arena);
    ck_append(&text, copy->text.data, copy->text.size);
    ck_append(&text, more.data, more.size);
    return workspace_write(work, copy->path, ck_text_bytes(&text)) &&
           ck_file_set_time(ck_path_join(arena, work->folder, copy->path),
                            ck_file_status(ck_path_join(arena, work->root, copy->original)).modified);
}

const char *source_copy_name_of(struct ck_arena *arena, const struct source_copy *copy, const char *file)
{
    const size_t folder_length = (size_t)(ck_path_name(copy->original) - copy->original);
    if (strcmp(file, copy->original) == 0)
        return ck_format(arena, CK_SHARED_FOLDER "/%s", copy->path);
    if (strncmp(file, copy->original, folder_length) != 0 || file[folder_length] == '/')
        return NULL;
    return ck_format(arena, CK_SHARED_FOLDER "/%s/%s", ck_path_folder(arena, copy->path),
                     file + folder_length);
}
