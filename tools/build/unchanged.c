/* The cache entry's log is the summary, and its data is JSON: the SHA-256 of each generated file, by name. */
#include "build/build.h"

#include "base/path.h"
#include "build/compile.h"
#include "runtime/os.h"

#include <string.h>

static void hash_json(struct ck_arena *arena, struct ck_hasher *hasher, const json_t *json)
{
    struct ck_bytes text;
    json_render(arena, json, &text);
    ck_hash_string(hasher, text.data);
}

/* The key covers each PTX by the key of its result. With `inputs`, those are looked up in the cache, and each
 * area's inputs are gathered; without, they are the ones that the steps used. */
static bool hash_area(struct ck_arena *arena, struct ck_hasher *hasher, const struct area_plan *area,
                      ck_inputs *inputs)
{
    hash_json(arena, hasher, area_recipe(arena, area->spec));
    const struct matrix *matrix = &area->spec->settings.matrix; /* the advice on an arch list reads these */
    ck_hash_bytes(hasher, &matrix->from_archs, sizeof matrix->from_archs);
    ck_hash_string(hasher, tier_list_text(arena, matrix->real_archs));
    for (size_t i = 0; i < area->jobs.count; i++) {
        const struct artifact_job *job = area->jobs.items[i];
        struct ck_found found = {.key = job->ptx ? job->unit->ptxas_key : job->cache_key};
        if (inputs && !job->ptx && !compile_find(arena, job, &found))
            return false;
        if (ck_digest_equal(found.key, (struct ck_digest){{0}}))
            return false;
        ck_hash_string(hasher, job->step.title);
        ck_hash_bytes(hasher, &job->only_to_check, sizeof job->only_to_check);
        ck_hash_digest(hasher, found.key);
        CK_EACH (const struct ck_input, input, found.inputs)
            CK_PUSH(arena, *inputs) = *input;
    }
    return true;
}

/* `inputs` is NULL, or has a list for each area. */
static bool find_key(const struct build *build, ck_inputs *inputs, struct ck_digest *key)
{
    struct ck_arena *arena = build->arena;
    struct ck_hasher hasher = ck_cache_key("build");
    ck_hash_string(&hasher, build->project->name);
    ck_hash_strings(&hasher, build->toolchain.system_folders);
    hash_json(arena, &hasher, build->toolchain.record);
    hash_json(arena, &hasher, project_recipe(arena, build->project));
    for (size_t i = 0; i < build->areas.count; i++)
        if (!hash_area(arena, &hasher, build->areas.items[i], inputs ? &inputs[i] : NULL))
            return false;
    *key = ck_hash_end(&hasher);
    return true;
}

static bool file_has_hash(const char *path, const char *hash)
{
    cukiln_blob file;
    const bool same = ck_os_map(path, &file) == CUKILN_OK &&
                      strcmp(ck_hex(ck_sha256(file.bytes, file.size)).text, hash) == 0;
    ck_os_unmap(file);
    return same;
}

bool unchanged_find(struct build *build, const char **summary)
{
    ck_inputs *inputs = ck_alloc(build->arena, build->areas.count, sizeof *inputs);
    struct ck_digest key;
    struct ck_result result;
    if (!find_key(build, inputs, &key) || !ck_cache_get(build->arena, &build->cache, key, &result))
        return false;
    json_t *files = json_parse(build->arena, "the cache", result.data);
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash)
        if (!file_has_hash(ck_path_join(build->arena, build->output, name), json_text(files, name)))
            return false;
    for (size_t i = 0; i < build->areas.count; i++)
        build->areas.items[i]->inputs = inputs[i];
    *summary = result.log.data;
    return files != NULL;
}

void unchanged_store(struct build *build, json_t *files, const char *summary)
{
    struct ck_digest key;
    struct ck_result result = {.log = ck_string_bytes(summary)};
    if (find_key(build, NULL, &key) && json_render(build->arena, files, &result.data))
        ck_cache_put(build->arena, &build->cache, key, result);
}
