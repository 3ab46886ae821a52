#include "frontend/nvrtc_paths.h"

#include "frontend/neutral_paths.h"
#include "nvrtc/toolkit.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    FIRST_DESCRIPTOR = 100 /* above any that this process has opened */
};

static bool add_alias(struct ck_arena *arena, struct ck_nvrtc_job *job, const char *folder)
{
    CK_EACH (const struct ck_folder_alias, entry, job->aliases)
        if (strcmp(entry->folder, folder) == 0)
            return true;
    const int opened = path_is_private(folder) ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (opened < 0) /* NVRTC will read nothing in a folder that cannot be opened */
        return true;
    const int number = FIRST_DESCRIPTOR + (int)job->aliases.count;
    const bool moved = dup2(opened, number) == number ||
                       ck_error("cannot keep the folder %s open: %s", folder, strerror(errno));
    close(opened);
    CK_PUSH(arena, job->aliases) =
        (struct ck_folder_alias){folder, ck_format(arena, "/proc/self/fd/%d", number)};
    return moved;
}

bool nvrtc_alias_folders(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, struct ck_nvrtc_job *job)
{
    ck_strings folders = ck_toolkit_include(arena, nvrtc->path);
    ck_strings_extend(arena, &folders, job->include);
    ck_strings_add(arena, &folders, ck_path_folder(arena, job->name));
    for (size_t i = 0; i < job->preinclude.count; i++)
        ck_strings_add(arena, &folders, ck_path_folder(arena, job->preinclude.items[i]));
    for (size_t i = 0; i < folders.count; i++)
        if (!add_alias(arena, job, folders.items[i]))
            return false;
    return true;
}

/* PTX spells a string as the numbers of its bytes. */
static const char *as_numbers(struct ck_arena *arena, const char *text)
{
    struct ck_text numbers = ck_text(arena);
    for (const char *at = text; *at; at++)
        ck_print(&numbers, "%s%u", at == text ? "" : ", ", (unsigned char)*at);
    return numbers.data;
}

/* The rest of each line that holds the mark. A large PTX is thus searched once, and not once for each header.
 */
static const char *lines_with(struct ck_arena *arena, const char *text, const char *mark)
{
    struct ck_text lines = ck_text(arena);
    for (; (text = strstr(text, mark)); text += strcspn(text, "\n"))
        ck_append(&lines, text, strcspn(text, "\n"));
    return ck_text_bytes(&lines).data;
}

bool nvrtc_hide_named_paths(struct ck_arena *arena, struct ck_nvrtc_output *output)
{
    struct neutral_paths paths = neutral_paths_start(arena, ".", (ck_strings){0});
    const char *strings = lines_with(arena, output->ptx.data, "47, "); /* the number of a slash */
    const char *files = lines_with(arena, output->ptx.data, "\t.file\t");
    for (char *rest = ck_format(arena, "%s", output->trace.data), *line; (line = strsep(&rest, "\n"));) {
        const char *path = line + strspn(line, " ");
        if (!path_is_private(path))
            continue;
        if (strstr(strings, as_numbers(arena, path)))
            return ck_error(
                "NVRTC would ship the path %s in __FILE__: include that header by a relative name", path);
        const char *quoted = ck_format(arena, "\"%s\"", path);
        if (strstr(files, quoted))
            output->ptx = ck_string_bytes(
                ck_replace(arena, output->ptx.data, quoted,
                           ck_format(arena, "\"%s\"", neutral_path_for(arena, &paths, path)->neutral)));
    }
    return true;
}
