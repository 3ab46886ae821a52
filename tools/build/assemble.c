/* The step that has ptxas make one cubin, from exactly its tier's text. */
#include "build/build.h"

#include <string.h>

static ck_strings ptxas_options(struct ck_arena *arena, const struct artifact_job *job)
{
    const cukiln_tier target = {(uint16_t)job->artifact.sm, job->artifact.tier.suffix};
    const ck_strings flags = job->area->ptxas_flags;
    ck_strings options = {0};
    for (size_t i = 0; i < flags.count; i++)
        ck_strings_add(arena, &options,
                       strcmp(flags.items[i], "-arch=") == 0
                           ? ck_format(arena, "-arch=sm_%s", ck_tier_label(target).text)
                           : flags.items[i]);
    return options;
}

static bool run_ptxas(struct artifact_job *job, ck_strings options, struct ck_result *result)
{
    struct ck_arena *arena = &job->step.scratch;
    const char *input = ck_format(arena, "%s.ptx", job->area->spec->name);
    ck_strings command = {0};
    ck_strings_add(arena, &command, job->area->build->toolchain.ptxas);
    ck_strings_extend(arena, &command, options);
    ck_strings_extend(arena, &command, (ck_strings){(const char *[]){input, "-o", "out.cubin"}, 3, 3});

    const char *folder;
    if (!step_folder(job, &folder) || !step_write(job, folder, input, job->ptx->image))
        return false;
    if (!step_run(job, folder, TOOL_LAUNCHED_APART, command, NULL)) {
        if (job->step.log && strstr(job->step.log, "Unresolved extern"))
            ck_error("it calls a function that it does not define; an area is one whole module, so #include "
                     "the definition");
        return false;
    }
    result->log = ck_string_bytes(job->step.log);
    return step_read(job, folder, "out.cubin", &result->data);
}

/* Also the check that the output is whole and can be loaded, before it is cached. */
static bool inspect(struct artifact_job *job, struct ck_bytes cubin)
{
    if (!ck_cubin_read(&job->kept, cubin, &job->cubin_facts))
        return false;
    if (!job->cubin_facts.linked)
        return ck_error(
            "the cubin would need linking, which an area never gets: drop the flag that asks for that");
    CK_EACH (const struct ck_kernel, kernel, job->ptx->ptx_facts.kernels)
        if (!ck_usage_find(job->cubin_facts.kernels, kernel->symbol))
            return ck_error("the cubin lacks the kernel %s of its PTX", kernel->symbol);
    return true;
}

bool assemble_step(struct step *step)
{
    struct artifact_job *job = step->job;
    struct ck_arena *arena = &step->scratch;
    struct build *build = job->area->build;
    const ck_strings options = ptxas_options(arena, job);
    struct ck_hasher hasher = ck_cache_key("assemble");
    ck_hash_digest(&hasher, build->toolchain.ptxas_key);
    ck_hash_string(&hasher, job->area->spec->name);
    ck_hash_strings(&hasher, options);
    ck_hash_digest(&hasher, job->ptx->artifact.sha256);
    const struct ck_digest key = ck_hash_end(&hasher);

    struct ck_result result;
    if (ck_cache_get(&job->image_arena, &build->cache, key, &result)) {
        step->log = result.log.data;
        job->image = result.data;
        job->artifact.size = (uint32_t)result.data.size;
        job->artifact.sha256 = result.sha256;
        return inspect(job, result.data);
    }
    step->why = job->only_to_check ? "no SM uses this tier, and its PTX must be known to assemble"
                                   : "no cubin is cached for this PTX, these flags and this ptxas";
    if (!run_ptxas(job, options, &result) || !inspect(job, result.data) || !step_keep_image(job, result.data))
        return false;
    ck_cache_put(arena, &build->cache, key, result);
    return true;
}
