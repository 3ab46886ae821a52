#include "emit/output.h"

#include "emit/code.h"
#include "emit/launch_header.h"
#include "emit/manifest.h"
#include "project/recipe.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

static struct ck_bytes blob_of(const struct ck_area *area)
{
    return (struct ck_bytes){(const char *)area->blob->source.bytes, area->blob->source.size};
}

static bool stage_table_file(struct output_folder *folder, const struct ck_table *table)
{
    size_t size = 0;
    CK_EACH (const struct ck_area, area, table->areas)
        size += blob_of(area).size;
    struct ck_arena scratch = {0};
    char *const whole = ck_alloc(&scratch, size + 1, 1);
    char *end = whole;
    CK_EACH (const struct ck_area, area, table->areas)
        end = mempcpy(end, blob_of(area).data, blob_of(area).size);
    const bool staged = folder_stage(folder, ck_format(folder->arena, "%s.cukiln", table->name),
                                     (struct ck_bytes){whole, size});
    ck_arena_free(&scratch);
    return staged;
}

static bool stage_data(struct output_folder *folder, const struct ck_table *table, enum embedding embedding)
{
    if (embedding == EMBED_FILE)
        return stage_table_file(folder, table);
    CK_EACH (const struct ck_area, area, table->areas) {
        struct ck_arena scratch = {0};
        const bool staged =
            folder_stage(folder, data_file_name(folder->arena, area, embedding),
                         embedding == EMBED_ARRAY ? emit_array(&scratch, table, area) : blob_of(area));
        ck_arena_free(&scratch);
        if (!staged)
            return false;
    }
    return true;
}

/* A project may have had a file of this name before cukiln wrote one, and it must still build. */
static bool stage_launch_header(struct output_folder *folder, const struct table_handles *handles)
{
    struct ck_arena *arena = folder->arena;
    const char *name = ck_format(arena, "%s_launch.h", handles->table);
    const char *path = ck_path_join(arena, folder->path, name);
    struct ck_bytes present;
    if (!ck_read_file(arena, path, SIZE_MAX, &present) || present.size == 0 ||
        strstr(present.data, LAUNCH_HEADER_GUARD))
        return folder_stage(folder, name, emit_launch_header(arena, handles));
    remark(REMARK_WARNING, "there are no typed functions, since %s is another file: rename it", path);
    folder->lacks_a_file = true;
    return true;
}

static json_t *area_manifest(struct ck_arena *arena, const struct built_table *built,
                             const struct ck_area *sealed)
{
    const struct built_area *area = built->areas.items[sealed->position];
    json_t *json = json_pack("{s:s, s:s}", "name", sealed->name, "digest", ck_hex(sealed->digest).text);
    json_object_update(json, area_recipe(arena, area->spec));
    recipe_add_inputs(arena, built->project->root, area->spec, area->inputs, built->system_folders, json);
    area_to_json(&area->index, area->usages, json);
    return json;
}

static bool stage_manifest(struct output_folder *folder, const struct built_table *built,
                           const struct ck_table *table)
{
    struct ck_arena *arena = folder->arena;
    json_t *manifest = json_owned(arena, manifest_start(table));
    json_object_set(manifest, "toolchain", built->toolchain);
    json_object_update(manifest, project_recipe(arena, built->project));
    json_t *areas = json_array();
    CK_EACH (const struct ck_area, area, table->areas)
        json_array_append_new(areas, area_manifest(arena, built, area));
    json_object_set_new(manifest, "areas", areas);
    json_object_set_new(manifest, "files", json_copy(folder->hashes));
    json_object_set_new(manifest, "checksum", json_string(ck_hex(manifest_checksum(manifest)).text));
    struct ck_bytes text;
    return json_render(arena, manifest, &text) &&
           folder_stage(folder, ck_format(arena, "%s" MANIFEST_SUFFIX, table->name), text);
}

bool output_write(const struct built_table *built, const struct table_handles *handles,
                  struct output_folder *folder, struct ck_digest *digest)
{
    struct ck_arena *arena = folder->arena;
    const enum embedding embedding = built->project->embedding;
    struct ck_packed *blobs = ck_alloc(arena, built->areas.count, sizeof *blobs);
    for (size_t i = 0; i < built->areas.count; i++)
        blobs[i] = built->areas.items[i]->packed;
    struct ck_table table;
    if (!ck_seal(arena, built->project->name, blobs, built->areas.count, &table))
        return false;
    *digest = table.digest;
    return stage_data(folder, &table, embedding) &&
           folder_stage(folder, ck_format(arena, "%s.h", table.name), emit_header(arena, handles)) &&
           stage_launch_header(folder, handles) &&
           folder_stage(folder, ck_format(arena, "%s.c", table.name),
                        emit_source(arena, &table, embedding)) &&
           stage_manifest(folder, built, &table) && folder_commit(folder);
}
