/* The step that makes one tier's PTX: from the cache if no file that it read has changed, else by a front
 * end. */
#include "build/build.h"

#include "base/file.h"
#include "base/path.h"
#include "runtime/os.h"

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
    ck_hash_string(&hasher, job->area->build->project->name);
    ck_hash_string(&hasher, job->area->spec->source);
    ck_hash_string(&hasher, job->step.title);
    return ck_hash_end(&hasher);
}

static bool recall(struct ck_arena *arena, const struct artifact_job *job, struct history *history)
{
    struct ck_result result;
    const bool known = ck_cache_get(arena, &job->area->build->cache, history_key(job), &result) &&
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

static struct ck_digest settings_key(struct ck_arena *arena, const struct artifact_job *job)
{
    const struct area_spec *spec = job->area->spec;
    struct ck_hasher hasher = ck_cache_key("compile");
    ck_hash_digest(&hasher, job->area->build->toolchain.front_end_key);
    ck_hash_string(&hasher, job->step.title);
    ck_hash_string(&hasher, spec->source);
    ck_hash_strings(&hasher, spec->settings.include);
    ck_hash_strings(&hasher, spec->settings.preinclude);
    ck_hash_strings(&hasher, area_defines(arena, spec, job->artifact.tier));
    ck_hash_strings(&hasher, spec->settings.flags);
    ck_hash_string(&hasher, ck_instances_source(arena, spec->instances).data);
    return ck_hash_end(&hasher);
}

static const char *reason_to_run(struct artifact_job *job, const struct history *now,
                                 const char *changed_input)
{
    struct history before;
    if (!job->area->build->cache.folder)
        return "there is no cache";
    if (changed_input)
        return changed_input;
    if (!recall(&job->step.scratch, job, &before) || ck_digest_equal(before.settings, now->settings))
        return "the cache does not have it";
    return ck_digest_equal(before.toolchain, now->toolchain) ? "its flags, defines or include folders changed"
                                                             : "the toolchain changed";
}

/* Also the check that a compiler's output is whole, before it is cached. */
static bool inspect(struct artifact_job *job, struct ck_bytes text)
{
    if (!ck_ptx_read(&job->kept, text, &job->ptx_facts))
        return false;
    if (ck_tier_compare(job->ptx_facts.target, job->artifact.tier) != 0)
        return ck_error("the PTX is for tier %s", ck_tier_label(job->ptx_facts.target).text);
    job->artifact.min_driver = job->ptx_facts.min_driver;
    return step_keep_image(job, text);
}

static bool run_front_end(struct artifact_job *job, const struct ck_compile *compile, struct history *history,
                          ck_inputs *inputs)
{
    struct ck_arena *arena = &job->step.scratch;
    struct timespec started;
    clock_gettime(CLOCK_REALTIME, &started);
    const double start = ck_os_milliseconds();
    const bool nvcc = job->area->build->project->compiler == COMPILER_NVCC;
    const char *folder;
    struct ck_result result;
    ck_strings read = {0};
    ck_strings_add(arena, &read, job->area->spec->source);
    if (!step_folder(job, &folder) ||
        !(nvcc ? compile_with_nvcc : compile_with_nvrtc)(job, folder, &result, &read) ||
        !inspect(job, result.data) || !ck_compile_inputs(arena, compile, read, started, inputs))
        return false;
    job->unstored = !ck_compile_store(arena, compile, *inputs, started, result);
    history->milliseconds = (uint64_t)(ck_os_milliseconds() - start);
    ck_cache_put(arena, compile->cache, history_key(job),
                 (struct ck_result){.data = {(const char *)history, sizeof *history}});
    return true;
}

static struct ck_compile describe_compile(struct ck_arena *arena, const struct artifact_job *job)
{
    struct build *build = job->area->build;
    const struct area_spec *spec = job->area->spec;
    return (struct ck_compile){&build->cache,
                               build->files,
                               settings_key(arena, job),
                               ck_path_folder(arena, spec->source),
                               spec->settings.include,
                               spec->settings.preinclude};
}

bool compile_key(struct ck_arena *arena, const struct artifact_job *job, struct ck_digest *key,
                 ck_inputs *inputs)
{
    const struct ck_compile compile = describe_compile(arena, job);
    return !area_is_ptx(job->area->spec) &&
           ck_compile_key(arena, &compile, key, inputs, &(const char *){NULL}) &&
           ck_cache_has(arena, compile.cache, *key); /* else the list of inputs may be another checkout's */
}

static bool compile_source(struct artifact_job *job, ck_inputs *inputs)
{
    struct ck_arena *arena = &job->step.scratch;
    struct build *build = job->area->build;
    const struct ck_compile compile = describe_compile(arena, job);
    struct ck_result result;
    const char *changed;
    if (ck_compile_find(arena, &compile, &result, inputs, &changed)) {
        job->step.log = result.log.data;
        return inspect(job, result.data);
    }
    struct history history = {build->toolchain.front_end_key, compile.settings, 0};
    job->step.why = reason_to_run(job, &history, changed);
    return run_front_end(job, &compile, &history, inputs);
}

static bool take_ptx_source(struct artifact_job *job, ck_inputs *inputs)
{
    struct ck_arena *arena = &job->step.scratch;
    struct ck_bytes bytes;
    if (!ck_read_file(arena, job->area->source, CK_MAX_ARTIFACT_SIZE, &bytes))
        return false;
    CK_PUSH(arena, *inputs) = (struct ck_input){job->area->spec->source, ck_sha256(bytes.data, bytes.size)};
    return inspect(job, ck_clean_text(arena, bytes));
}

bool compile_step(struct step *step)
{
    struct artifact_job *job = step->job;
    ck_inputs inputs = {0};
    if (!(area_is_ptx(job->area->spec) ? take_ptx_source : compile_source)(job, &inputs))
        return false;
    CK_EACH (const struct ck_input, input, inputs)
        CK_PUSH(&job->image_arena, job->inputs) = *input;
    for (size_t i = 0; i < step->followers.count; i++) /* ptxas takes about as long as the text is */
        if (step->followers.items[i] != &job->area->step)
            step->followers.items[i]->cost = job->image.size;
    return true;
}
