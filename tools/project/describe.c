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

static ck_strings binding_names(struct ck_arena *arena, const struct project *project)
{
    ck_strings names = {0};
    for (size_t i = 0; i < BINDING_COUNT; i++)
        if (project->bindings[i])
            ck_strings_add(arena, &names, binding_words[i]);
    return names;
}

json_t *project_describe(struct ck_arena *arena, const struct project *project)
{
    json_t *answer =
        json_pack("{s:s?, s:s, s:s}", "name", project->file_has_name ? project->name : NULL, "compress",
                  compression_words[project->compression], "embed", embedding_words[project->embedding]);
    json_object_set_new(answer, "bindings", json_strings(binding_names(arena, project)));
    json_object_set_new(answer, "host_include", json_strings(host_folders(arena, project)));
    return json_owned(arena, answer);
}
