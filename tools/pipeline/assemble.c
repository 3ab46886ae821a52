#include "pipeline/assemble.h"

#include "frontend/ptxas.h"

static cukiln_tier target_of(const struct artifact_job *job)
{
    return (cukiln_tier){(uint16_t)job->artifact.sm, job->artifact.tier.suffix};
}

static ck_strings flags_of(struct artifact_job *job)
{
    return command_for_target(&job->step.work.arena, job->unit->ptxas_flags, target_of(job));
}

static bool make(struct step *step, struct ck_bytes *cubin)
{
    struct artifact_job *job = step->job;
    if (job->ptx->artifact.needs_device_runtime)
        return nvlink_with_runtime(&step->work, &job->unit->linker, job->unit->area->name, target_of(job),
                                   job->ptx->image, cubin);
    return ptxas_run(&step->work, job->unit->area->name, flags_of(job), job->ptx->image, cubin);
}

/* Also the check that the output is whole and can be loaded. */
static bool inspect(struct step *step, struct ck_bytes cubin)
{
    struct artifact_job *job = step->job;
    if (!ck_cubin_read(&job->kept, cubin, &job->cubin_facts))
        return false;
    if (!job->cubin_facts.linked)
        return ck_error("the cubin would need linking: drop the flag that asks for that, and to link the "
                        "area, list its files or give it \"link\": true");
    CK_EACH (const struct ck_kernel, kernel, job->ptx->facts.kernels)
        if (!ck_usage_find(job->cubin_facts.kernels, kernel->symbol))
            return ck_error("the cubin lacks the kernel %s of its PTX", kernel->symbol);
    return true;
}

bool assemble_step(struct step *step)
{
    struct artifact_job *job = step->job;
    struct ck_hasher hasher = ck_cache_key("assemble");
    ck_hash_digest(&hasher, job->unit->ptxas_key);
    if (job->ptx->artifact.needs_device_runtime)
        ck_hash_digest(&hasher, job->unit->linker.cubin_key);
    ck_hash_string(&hasher, job->unit->area->name);
    ck_hash_strings(&hasher, flags_of(job));
    ck_hash_digest(&hasher, job->ptx->artifact.sha256);
    const struct cached_output wanted = {ck_hash_end(&hasher),
                                         job->only_to_check
                                             ? "no SM uses this tier, and its PTX must be known to assemble"
                                             : "no cubin is cached for this PTX, these flags and this ptxas",
                                         make, inspect};
    struct ck_result result;
    if (!step_output(step, &wanted, &job->image_arena, &result))
        return false;
    if (job->cubin_facts.holds_ptx && !job->ptx->artifact.shipped) {
        ck_cubin_erase_ptx(&step->work.arena, (char *)result.data.data, result.data.size);
        result.sha256 = ck_sha256(result.data.data, result.data.size);
    }
    job->image = result.data;
    job->artifact.size = (uint32_t)result.data.size;
    job->artifact.sha256 = result.sha256;
    return true;
}
