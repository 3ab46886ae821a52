#include "pipeline/compile.h"

#include "os/os.h"
#include "pipeline/facts.h"

#include <string.h>

/* What the last compile of this area and tier was like, to rank this one and to say why it runs. */
struct history {
    struct ck_digest toolchain;
    struct ck_digest settings;
    uint64_t milliseconds;
};

static struct ck_digest history_key(const struct artifact_job *job)
{
    struct ck_hasher hasher = ck_cache_key("history");
    ck_hash_string(&hasher, job->unit->source->path);
    ck_hash_string(&hasher, job->step.title);
    return ck_hash_end(&hasher);
}

static bool recall(struct ck_arena *arena, const struct artifact_job *job, struct history *history)
{
    struct ck_result result;
    const bool known = ck_cache_get(arena, job->step.work.toolchain->cache, history_key(job), &result) &&
                       result.data.size == sizeof *history;
    if (known)
        memcpy(history, result.data.data, sizeof *history);
    return known;
}

uint64_t compile_cost(struct ck_arena *arena, const struct artifact_job *job)
{
    struct history history = {.milliseconds = UINT32_MAX}; /* one never seen might be the longest */
    recall(arena, job, &history);
    return (UINT64_C(1) << 48) + history.milliseconds;
}

static struct ck_compile describe(struct ck_arena *arena, const struct artifact_job *job)
{
    static struct ck_cache no_cache;
    const struct unit *unit = job->unit;
    const struct area_spec *area = unit->area;
    struct ck_hasher hasher = ck_cache_key("compile");
    ck_hash_digest(&hasher, unit->compiler_key);
    ck_hash_strings(&hasher, unit->preprocessor);
    ck_hash_strings(&hasher, CK_STRINGS(job->step.title, unit->source->path,
                                        ck_instances_source(arena, unit->source->instances).data));
    ck_hash_strings(&hasher, settings_search_path(arena, &area->settings));
    ck_hash_strings(&hasher, area->settings.preinclude);
    ck_hash_strings(&hasher, area_macros(arena, area, unit->tier));
    return (struct ck_compile){job->frontend->worth_caching ? job->step.work.toolchain->cache : &no_cache,
                               job->files, ck_hash_end(&hasher)};
}

bool compile_find(struct ck_arena *arena, const struct artifact_job *job, struct ck_found *found)
{
    const struct ck_compile compile = describe(arena, job);
    return ck_compile_find(arena, &compile, found) && ck_cache_has(arena, compile.cache, found->key);
}

static const char *reason_to_run(struct artifact_job *job, const struct history *now, const char *change)
{
    struct history before;
    if (!job->step.work.toolchain->cache->folder)
        return "there is no cache";
    if (change)
        return change;
    if (!recall(&job->step.work.arena, job, &before))
        return "the cache does not have it";
    if (ck_digest_equal(before.settings, now->settings))
        return "the cache does not have it, or cannot be sure which headers it depends on";
    return ck_digest_equal(before.toolchain, now->toolchain) ? "its flags, defines or include folders changed"
                                                             : "the toolchain changed";
}

/* Also the check that a compiler's output is whole, before it is cached. */
static bool keep_output(struct artifact_job *job, const struct compiled *compiled)
{
    const struct ck_bytes output = compiled->output;
    char *image = ck_copy(&job->image_arena, output.data, output.size);
    job->image = (struct ck_bytes){image, output.size};
    const struct targets *ptx = &job->unit->area->settings.matrix.ptx;
    if (job->artifact.kind == CUKILN_KIND_CUBIN && ptx->kind == TARGETS_LISTED &&
        !tier_list_has(ptx->list, job->artifact.tier))
        ck_cubin_erase_ptx(&job->step.work.arena, image, output.size);
    if (job->artifact.kind == CUKILN_KIND_PTX)
        return facts_of_ptx(job, output, compiled->declarations);
    if (job->artifact.kind == CUKILN_KIND_CUBIN)
        return facts_of_cubin(job, job->image);
    job->declarations = ck_format(&job->image_arena, "%s", compiled->declarations);
    return true;
}

static bool explain_failure(const struct workspace *work)
{
    if (strstr(work->log, "requires separate compilation mode") ||
        strstr(work->log, "device-side kernel launch"))
        return ck_error(
            "a kernel that launches kernels must be linked: give its area \"link\": true (LINK in "
            "CMake, or --link), which needs nvcc");
    return false;
}

static bool run_front_end(struct artifact_job *job, const struct ck_compile *compile, struct ck_found *found)
{
    struct workspace *work = &job->step.work;
    struct history history = {work->toolchain->compiler_key, compile->settings, 0};
    if (job->frontend->worth_caching)
        work->why = reason_to_run(job, &history, found->change);
    const double start = ck_os_milliseconds();
    struct compiled compiled = {0};
    if (!job->frontend->compile(work, job->unit, &compiled))
        return explain_failure(work);
    if (!keep_output(job, &compiled))
        return false;
    struct ck_result result = {.log = ck_string_bytes(work->log)};
    if (compile->cache->folder)
        result.data = compiled_join(&work->arena, &compiled);
    if (!ck_compile_record(&work->arena, compile, &compiled.trace, result, found))
        return false;
    history.milliseconds = (uint64_t)(ck_os_milliseconds() - start);
    ck_cache_put(&work->arena, compile->cache, history_key(job),
                 (struct ck_result){.data = {(const char *)&history, sizeof history}});
    return true;
}

void rank_assemblies(const struct artifact_job *job)
{
    const step_list followers = job->step.followers;
    for (size_t i = 0; i < followers.count; i++)
        if (followers.items[i]->cost == 0)
            followers.items[i]->cost = job->image.size;
}

bool compile_step(struct step *step)
{
    struct artifact_job *job = step->job;
    struct ck_arena *arena = &step->work.arena;
    const struct ck_compile compile = describe(arena, job);
    struct ck_found found;
    struct ck_result result;
    const bool cached =
        ck_compile_find(arena, &compile, &found) && ck_cache_get(arena, compile.cache, found.key, &result);
    struct compiled compiled = {0};
    if (cached) {
        workspace_log(&step->work, result.log.data);
        compiled_split(result.data, &compiled);
    }
    if (cached ? !keep_output(job, &compiled) : !run_front_end(job, &compile, &found))
        return false;
    job->cache_key = found.key;
    CK_EXTEND(&job->image_arena, job->inputs, found.inputs);
    rank_assemblies(job);
    return true;
}
