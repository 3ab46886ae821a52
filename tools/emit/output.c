#include "emit/output.h"

#include "emit/bindings.h"
#include "emit/code.h"
#include "emit/host_macros.h"
#include "emit/launch_header.h"
#include "manifest/manifest.h"
#include "manifest/recipe.h"
#include "support/file.h"
#include "support/path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Reads a sealed area's whole blob, and removes the file that it waited in. */
static bool take_blob(struct ck_arena *arena, const struct built_table *built, const struct ck_area *area,
                      struct ck_bytes *blob)
{
    const struct built_area *made = built->areas.items[area->position];
    if (!ck_read_file(arena, made->blob_path, made->packed.size, blob))
        return false;
    if (blob->size != made->packed.size)
        return ck_error("%s was cut short during the build", made->blob_path);
    memcpy((char *)blob->data, made->packed.data, ck_head_size(area));
    remove(made->blob_path);
    return true;
}

static bool stage_table_file(struct output_folder *folder, const struct built_table *built,
                             const struct ck_table *table)
{
    const char *path = ck_path_join(folder->arena, folder->work, "table");
    FILE *file = fopen(path, "wbe");
    if (!file)
        return ck_error("cannot write %s: %s", path, strerror(errno));
    struct ck_hasher hasher = ck_hasher();
    bool written = true;
    for (size_t i = 0; written && i < table->areas.count; i++) {
        struct ck_arena scratch = {0};
        struct ck_bytes blob;
        written = take_blob(&scratch, built, &table->areas.items[i], &blob) &&
                  (fwrite(blob.data, blob.size, 1, file) == 1 ||
                   ck_error("cannot write %s: %s", path, strerror(errno)));
        if (written)
            ck_hash_bytes(&hasher, blob.data, blob.size);
        ck_arena_free(&scratch);
    }
    if (fclose(file) != 0 && written)
        return ck_error("cannot write %s: %s", path, strerror(errno));
    return written && folder_stage_file(folder, ck_format(folder->arena, "%s.cukiln", table->name), path,
                                        ck_hash_end(&hasher));
}

static bool stage_area(struct ck_arena *scratch, struct output_folder *folder,
                       const struct built_table *built, const struct ck_table *table,
                       const struct ck_area *area)
{
    const enum embedding embedding = built->project->embedding;
    struct ck_bytes bytes;
    if (!take_blob(scratch, built, area, &bytes))
        return false;
    if (embedding == EMBED_ARRAY) {
        struct ck_blob whole_blob = *area->blob;
        struct ck_area whole = *area;
        whole_blob.source = ck_source_in_memory(bytes.data, bytes.size);
        whole.blob = &whole_blob;
        bytes = emit_array(scratch, table, &whole);
    }
    return folder_stage(folder, data_file_name(folder->arena, area, embedding), bytes);
}

static bool stage_data(struct output_folder *folder, const struct built_table *built,
                       const struct ck_table *table)
{
    if (built->project->embedding == EMBED_FILE)
        return stage_table_file(folder, built, table);
    CK_EACH (const struct ck_area, area, table->areas) {
        struct ck_arena scratch = {0};
        const bool staged = stage_area(&scratch, folder, built, table, area);
        ck_arena_free(&scratch);
        if (!staged)
            return false;
    }
    return true;
}

static bool stage_manifest(struct output_folder *folder, const struct built_table *built,
                           const struct ck_table *table)
{
    struct ck_arena *arena = folder->arena;
    json_t *areas = json_array();
    CK_EACH (const struct ck_area, sealed, table->areas) {
        const struct built_area *area = built->areas.items[sealed->position];
        json_t *recipe = area_recipe(arena, area->spec);
        recipe_add_inputs(arena, built->project->root, area->spec, area->inputs, built->system_folders,
                          recipe);
        json_array_append_new(
            areas, manifest_of_built_area(sealed, recipe, &area->index, area->usages, area->summary));
    }
    json_t *manifest =
        json_owned(arena, manifest_of_build(table, built->toolchain, project_recipe(arena, built->project),
                                            areas, folder->hashes));
    if (built->project->manifest_for_link)
        return json_object_update(built->project->manifest_for_link, manifest) == 0;
    manifest_seal(manifest);
    struct ck_bytes text;
    return json_render(arena, manifest, &text) &&
           folder_stage(folder, ck_format(arena, "%s" MANIFEST_SUFFIX, table->name), text);
}

static bool stage_code(struct output_folder *folder, const struct table_handles *handles,
                       const struct ck_table *table, const struct project *project)
{
    struct ck_arena *arena = folder->arena;
    const struct ck_bytes header =
        with_host_macros(arena, emit_header(arena, handles), table->name, project->host_macros);
    return folder_stage(folder, ck_format(arena, "%s.h", table->name), header) &&
           folder_stage(folder, ck_format(arena, "%s_launch.h", table->name),
                        emit_launch_header(arena, handles)) &&
           folder_stage(folder, ck_format(arena, "%s.c", table->name),
                        emit_source(arena, table, project->embedding));
}

static bool stage_bindings(struct output_folder *folder, const struct table_handles *handles,
                           const struct ck_table *table, const bool wanted[BINDING_COUNT])
{
    static const struct {
        const char *extension;
        bool (*emit)(struct ck_arena *, const struct table_handles *, const struct ck_table *,
                     struct ck_bytes *);
    } files[BINDING_COUNT] = {[BINDING_PYTHON] = {"py", emit_python}, [BINDING_RUST] = {"rs", emit_rust}};
    for (size_t i = 0; i < BINDING_COUNT; i++) {
        struct ck_bytes text;
        if (wanted[i] &&
            (!files[i].emit(folder->arena, handles, table, &text) ||
             !folder_stage(folder, ck_format(folder->arena, "%s.%s", table->name, files[i].extension), text)))
            return false;
    }
    return true;
}

bool output_write(const struct built_table *built, const struct table_handles *handles,
                  struct output_folder *folder, struct ck_digest *digest)
{
    struct ck_arena *arena = folder->arena;
    struct ck_packed *blobs = ck_alloc(arena, built->areas.count, sizeof *blobs);
    for (size_t i = 0; i < built->areas.count; i++)
        blobs[i] = built->areas.items[i]->packed;
    struct ck_table table;
    if (!ck_seal(arena, built->project->name, blobs, built->areas.count, &table))
        return false;
    *digest = table.digest;
    return stage_data(folder, built, &table) &&
           (built->project->manifest_for_link || stage_code(folder, handles, &table, built->project)) &&
           stage_bindings(folder, handles, &table, built->project->bindings) &&
           stage_manifest(folder, built, &table) && folder_commit(folder);
}
