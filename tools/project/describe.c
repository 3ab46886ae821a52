#include "project/describe.h"

#include "support/path.h"

static void add_folder(struct ck_arena *arena, const struct project *project, const char *folder,
                       ck_strings *folders)
{
    const char *path = ck_path_tidy(arena, ck_path_join(arena, project->root, folder));
    if (!ck_strings_have(*folders, path))
        ck_strings_add(arena, folders, path);
}

/* In the order in which the build searches them for an area's host headers. */
static ck_strings host_folders(struct ck_arena *arena, const struct project *project)
{
    ck_strings folders = {0};
    CK_EACH (const struct area_spec, area, project->areas) {
        if (area->settings.host_header.count == 0)
            continue;
        add_folder(arena, project, ".", &folders);
        for (size_t i = 0; i < area->settings.include.count; i++)
            add_folder(arena, project, area->settings.include.items[i], &folders);
        CK_EACH (const struct source, source, area->sources)
            add_folder(arena, project, ck_path_folder(arena, source->path), &folders);
        for (size_t i = 0; i < area->settings.system_include.count; i++)
            add_folder(arena, project, area->settings.system_include.items[i], &folders);
    }
    return folders;
}

json_t *project_describe(struct ck_arena *arena, const struct project *project)
{
    const char *name = project->file_has_name ? project->name : NULL;
    return json_owned(arena, json_pack("{s:s?, s:s, s:o}", "name", name, "compress",
                                       compression_words[project->compression], "host_include",
                                       json_strings(host_folders(arena, project))));
}
