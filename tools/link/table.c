#include "link/table.h"

#include "link/inputs.h"
#include "manifest/manifest.h"
#include "os/os.h"
#include "pipeline/build.h"
#include "project/load.h"
#include "support/file.h"
#include "support/system.h"

#include <stdlib.h>

static const char *if_given(const char *value)
{
    return *value ? value : NULL;
}

static bool read_result(struct ck_arena *arena, const char *stem, struct link_table *table)
{
    manifest_forget_files(table->manifest);
    table->bytes = map_file(arena, ck_format(arena, "%s.cukiln", stem));
    return table->bytes.size > 0 || ck_error("cannot read %s.cukiln", stem);
}

/* The build's message names the temporary files. */
static bool blame_objects(struct ck_arena *arena, fatbin_list fatbins, ck_strings paths)
{
    const char *message = ck_format(arena, "%s", cukiln_error_message());
    for (size_t i = 0; i < paths.count; i++)
        message = ck_replace(arena, message, paths.items[i], fatbins.items[i]->label);
    return ck_error("%s", message);
}

bool link_table_build(struct ck_arena *arena, const struct link_request *request, fatbin_list fatbins,
                      const char *folder, struct link_table *table)
{
    struct project_request sources = {.root = folder,
                                      .name = request->name,
                                      .embedding = "file",
                                      .compression = if_given(request->compression),
                                      .settings.cubins = CUBINS_UNSET};
    if (!ck_make_folders(arena, folder))
        return false;
    const char *path = folder;
    for (size_t i = 0; i < fatbins.count; i++) {
        path = ck_format(arena, "%s/%s.fatbin", folder, fatbins.items[i]->area);
        if (!ck_create_file(path, fatbins.items[i]->bytes))
            return false;
        ck_strings_add(arena, &sources.operands, path);
    }
    /* A build refuses a source that is so new that it may have changed since the build began. */
    const struct ck_file_status newest = ck_file_status(path);
    while (ck_file_changed_since(newest, ck_file_clock_tick()))
        continue;
    /* Make keeps its jobserver from a link's line, and little else runs by the time of a link. */
    const struct build_options options = {.output = ck_format(arena, "%s/table", folder),
                                          .cache = if_given(request->cache),
                                          .jobs = *request->jobs ? strtoul(request->jobs, NULL, 10)
                                                                 : ck_os_processors(),
                                          .no_cache = *request->no_cache,
                                          .verbose = *request->verbose,
                                          .quiet = !*request->verbose};
    struct project project;
    if (!project_load(arena, &sources, &project))
        return false;
    project.manifest_for_link = table->manifest = json_owned(arena, json_object());
    if (!build_project(arena, &project, &options, NULL))
        return blame_objects(arena, fatbins, sources.operands);
    return read_result(arena, ck_format(arena, "%s/%s", options.output, request->name), table);
}
