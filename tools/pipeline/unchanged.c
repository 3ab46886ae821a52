/* The cache entry's log is the summary, and its data is JSON, with "files" and "messages". */
#include "pipeline/unchanged.h"

#include "manifest/recipe.h"
#include "pipeline/compile.h"
#include "pipeline/keep_ptx.h"
#include "pipeline/link.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

static void hash_json(struct ck_arena *arena, struct ck_hasher *hasher, const json_t *json)
{
    struct ck_bytes text;
    json_render(arena, json, &text);
    ck_hash_string(hasher, text.data);
}

static bool find_in_cache(struct ck_arena *arena, const struct artifact_job *job, struct ck_found *found)
{
    return job->objects.count > 0 ? link_find(arena, job, found) : compile_find(arena, job, found);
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
    const struct host_headers *host = area->collect.built.host;
    for (size_t i = 0; host && i < host->inputs.count; i++) {
        ck_hash_string(hasher, host->inputs.items[i].path);
        ck_hash_digest(hasher, host->inputs.items[i].sha256);
    }
    for (size_t i = 0; i < area->collect.jobs.count; i++) {
        const struct artifact_job *job = area->collect.jobs.items[i];
        struct ck_found found = {.key = job->ptx ? job->unit->ptxas_key : job->cache_key};
        if (inputs && !job->ptx && !find_in_cache(arena, job, &found))
            return false;
        if (ck_digest_equal(found.key, (struct ck_digest){{0}}))
            return false;
        ck_hash_string(hasher, job->step.title);
        ck_hash_bytes(hasher, &job->only_to_check, sizeof job->only_to_check);
        ck_hash_digest(hasher, found.key);
        CK_EXTEND(arena, *inputs, found.inputs);
    }
    return true;
}

/* `inputs` is NULL, or has a list for each area. */
static bool find_key(const struct plan *plan, ck_inputs *inputs, struct ck_digest *key)
{
    struct ck_arena *arena = plan->arena;
    struct ck_hasher hasher = ck_cache_key("build");
    ck_hash_string(&hasher, plan->project->name);
    ck_hash_string(&hasher, plan->project->root); /* the messages hold paths */
    ck_hash_bytes(&hasher, &plan->project->only_used_tiers, sizeof plan->project->only_used_tiers);
    ck_hash_string(&hasher, plan->keep_ptx ? plan->keep_ptx : "");
    ck_hash_strings(&hasher, plan->project->host_macros);
    ck_hash_strings(&hasher, plan->toolchain->system_folders);
    hash_json(arena, &hasher, plan->toolchain->record);
    hash_json(arena, &hasher, project_recipe(arena, plan->project));
    for (size_t i = 0; i < plan->areas.count; i++)
        if (!hash_area(arena, &hasher, plan->areas.items[i], inputs ? &inputs[i] : NULL))
            return false;
    *key = ck_hash_end(&hasher);
    return true;
}

bool unchanged_find(const struct plan *plan, const char *output, const char **summary)
{
    ck_inputs *inputs = ck_alloc(plan->arena, plan->areas.count, sizeof *inputs);
    struct ck_digest key;
    struct ck_result result;
    if (!find_key(plan, inputs, &key) || !ck_cache_get(plan->arena, plan->toolchain->cache, key, &result))
        return false;
    const json_t *record = json_parse(plan->arena, "the cache", result.data);
    json_t *files = json_object_get(record, "files");
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash)
        if (!ck_file_has_hash(ck_path_join(plan->arena, output, name), json_text(files, name)))
            return false;
    for (size_t i = 0; i < plan->areas.count; i++)
        plan->areas.items[i]->collect.built.inputs = inputs[i];
    messages_repeat(plan->messages, json_object_get(record, "messages"));
    *summary = result.log.data;
    return files != NULL;
}

void unchanged_store(const struct plan *plan, json_t *generated, const char *summary)
{
    json_t *files = json_owned(plan->arena, json_copy(generated));
    for (size_t i = 0; plan->keep_ptx && i < plan->areas.count; i++)
        keep_ptx_list(plan->arena, plan->keep_ptx, plan->areas.items[i]->spec->name,
                      plan->areas.items[i]->collect.jobs, files);
    struct ck_digest key;
    struct ck_result result = {.log = ck_string_bytes(summary)};
    const json_t *record =
        json_owned(plan->arena, json_pack("{s:O, s:O}", "files", files, "messages", plan->messages->kinds));
    if (find_key(plan, NULL, &key) && json_render(plan->arena, record, &result.data))
        ck_cache_put(plan->arena, plan->toolchain->cache, key, result);
}
