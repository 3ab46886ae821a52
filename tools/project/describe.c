#include "project/describe.h"

#include "project/inherited.h"
#include "support/path.h"

static ck_strings host_folders(struct ck_arena *arena, const struct project *project)
{
    ck_strings folders = {0};
    CK_EACH (const struct area_spec, area, project->areas) {
        if (area->settings.host_header.count == 0)
            continue;
        const ck_strings own = area_host_folders(arena, area);
        for (size_t i = 0; i < own.count; i++) {
            const char *path = ck_path_tidy(arena, ck_path_join(arena, project->root, own.items[i]));
            if (!ck_strings_have(folders, path))
                ck_strings_add(arena, &folders, path);
        }
    }
    return folders;
}

static ck_strings source_paths(struct ck_arena *arena, const struct project *project)
{
    ck_strings paths = {0};
    CK_EACH (const struct area_spec, area, project->areas)
        CK_EACH (const struct source, source, area->sources)
            ck_strings_add(arena, &paths,
                           ck_path_tidy(arena, ck_path_join(arena, project->root, source->path)));
    return paths;
}

json_t *project_describe(struct ck_arena *arena, const struct project *project)
{
    json_t *answer =
        json_pack("{s:s?, s:s, s:s}", "name", project->file_has_name ? project->name : NULL, "compress",
                  compression_words[project->compression], "embed", embedding_words[project->embedding]);
    json_object_set_new(answer, "bindings", json_strings(project_bindings(arena, project)));
    json_object_set_new(answer, "host_include", json_strings(host_folders(arena, project)));
    json_object_set_new(answer, "define", json_strings(inherited_host_macros(arena, project)));
    json_object_set_new(answer, "sources", json_strings(source_paths(arena, project)));
    return json_owned(arena, answer);
}
