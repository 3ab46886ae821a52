#include "pipeline/collect.h"

#include "code/cubin_interface.h"
#include "code/jit_options.h"
#include "code/kernels.h"
#include "pack/pack.h"
#include "pipeline/facts.h"
#include "pipeline/fatbin_index.h"
#include "pipeline/keep_ptx.h"
#include "pipeline/summarize.h"
#include "support/system.h"

#include <string.h>

void collect_plan_group(struct area_job *area)
{
    area->group.last = &area->step;
    area->step.group = &area->group;
    for (size_t i = 0; i < area->jobs.count; i++) {
        struct artifact_job *job = area->jobs.items[i];
        job->step.group = &area->group;
        job->step.output_size = &job->image.size;
        if (!job->ptx && !area_is_cuda(area->built.spec))
            job->step.input_size = (size_t)ck_file_status(job->step.source).size;
    }
}

static bool put_artifacts_aside(struct area_job *area)
{
    if (area->keep_ptx &&
        !keep_ptx_write(&area->step.work.arena, area->keep_ptx, area->built.spec->name, area->jobs))
        return false;
    CK_EACH (struct kept_artifact, artifact, area->artifacts) {
        const struct artifact_job *job = artifact->job;
        if (area->seeks_partner && job->artifact.shipped)
            ck_sketch_add(&area->sketch, &job->artifact, job->image);
        if (!kept_artifact_save(&area->kept, area->step.work.folder, artifact))
            return false;
    }
    for (size_t i = 0; i < area->jobs.count; i++)
        ck_arena_free(&area->jobs.items[i]->image_arena);
    return true;
}

CK_COMPARE_TEXT(compare_inputs, struct ck_input, path)

static ck_inputs area_inputs(struct ck_arena *arena, const struct area_job *area)
{
    ck_inputs all = {0};
    for (size_t i = 0; i < area->jobs.count; i++)
        CK_EXTEND(arena, all, area->jobs.items[i]->inputs);
    CK_SORT(all, compare_inputs);
    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++)
        if (kept == 0 || compare_inputs(&all.items[kept - 1], &all.items[i]) != 0)
            all.items[kept++] = all.items[i];
    all.count = kept;
    return all;
}

static ck_usages own_usages(struct ck_arena *arena, ck_usages all)
{
    ck_usages own = {0};
    CK_EACH (const struct ck_usage, usage, all)
        if (!ck_is_of_device_runtime(usage->symbol))
            CK_PUSH(arena, own) = *usage;
    return own;
}

/* The plan has checked the settings, but could not know of a nested launch. */
static bool check_ships_something(const struct ck_area *area)
{
    bool needs_runtime = false;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        if (artifact->shipped)
            return true;
        needs_runtime |= artifact->needs_device_runtime;
    }
    return !needs_runtime ||
           ck_error("it would ship nothing: its PTX cannot load without the device runtime, and it "
                    "has a cubin for no SM");
}

/* The file that tells most of the parameters' types, which is PTX if there is any. NULL if the files differ.
 */
static const struct artifact_job *agreed_ready_file(struct area_job *area)
{
    const struct artifact_job *chosen = area->jobs.items[0];
    for (size_t i = 1; i < area->jobs.count; i++) {
        const struct artifact_job *job = area->jobs.items[i];
        if (!facts_agree(&area->step.work.arena, chosen, job))
            return NULL;
        if (chosen->artifact.kind != CUKILN_KIND_PTX && job->artifact.kind == CUKILN_KIND_PTX)
            chosen = job;
    }
    return chosen;
}

/* Sets `globals` to the variables of the tier's one or two files, which must agree. */
static bool find_ready_globals(struct area_job *area, cukiln_tier tier, ck_globals *globals)
{
    const struct artifact_job *previous = NULL;
    for (size_t i = 0; i < area->jobs.count; i++) {
        const struct artifact_job *job = area->jobs.items[i];
        if (ck_tier_compare(job->artifact.tier, tier) != 0)
            continue;
        if (previous && !facts_agree(&area->step.work.arena, previous, job))
            return false;
        *globals = job->facts.globals;
        previous = job;
    }
    return true;
}

static bool merge_facts(struct area_job *area)
{
    struct ck_arena *arena = &area->step.work.arena;
    if (area->built.index.is_fatbin) {
        fatbin_index_merge(&area->kept, area->jobs, &area->built.index);
        return true;
    }
    CK_LIST(struct ck_ptx) tiers = {0};
    if (area->built.spec->kind == AREA_READY) {
        const struct artifact_job *file = agreed_ready_file(area);
        if (!file)
            return false;
        CK_EACH (const cukiln_tier, tier, area->built.index.tiers) {
            struct ck_ptx facts = file->facts;
            if (!find_ready_globals(area, *tier, &facts.globals))
                return false;
            CK_PUSH(arena, tiers) = facts;
        }
    } else {
        for (size_t i = 0; i < area->jobs.count; i++)
            if (area->jobs.items[i]->artifact.kind == CUKILN_KIND_PTX)
                CK_PUSH(arena, tiers) = area->jobs.items[i]->facts;
    }
    return ck_kernels_merge(&area->kept, tiers.items, tiers.count, &area->built.index);
}

/* An area's flags are the same for all its tiers, but for the target. A fatbin's entries have their own.
 * Withheld PTX needs them too, since forced JIT may take it from a folder. */
static void choose_jit_options(struct area_job *area)
{
    struct ck_area *index = &area->built.index;
    const uint32_t toolkit = area->step.work.toolchain->version;
    const struct ck_jit_options options = ck_jit_options(&area->kept, area->jobs.items[0]->unit->ptxas_flags);
    CK_EACH (struct ck_artifact, artifact, index->artifacts) {
        if (index->is_fatbin || !is_ptx_for_jit(&area->step.work.arena,
                                                area->artifacts.items[artifact - index->artifacts.items].job))
            continue;
        index->jit_options = options.text;
        if (options.are_recent && artifact->min_driver < toolkit)
            artifact->min_driver = toolkit;
    }
}

bool collect_step(struct step *step)
{
    struct area_job *area = step->job;
    area->built.index.name = area->built.spec->name;
    area->built.usages = ck_alloc(&area->kept, area->jobs.count, sizeof *area->built.usages);
    for (size_t i = 0; i < area->jobs.count; i++) {
        const struct artifact_job *job = area->jobs.items[i];
        if (job->only_to_check)
            continue;
        area->built.usages[area->built.index.artifacts.count] =
            own_usages(&area->kept, job->cubin_facts.kernels);
        CK_PUSH(&area->kept, area->artifacts) =
            (struct kept_artifact){job, .index = (uint32_t)area->built.index.artifacts.count};
        ck_area_add_artifact(&area->kept, &area->built.index, job->artifact);
    }
    if (!check_ships_something(&area->built.index) || !merge_facts(area))
        return false;
    area->built.summary = summarize_area(&area->kept, &step->work, &area->built.index, area->jobs);
    choose_jit_options(area);
    const ck_inputs inputs = area_inputs(&step->work.arena, area);
    CK_EXTEND(&area->kept, area->built.inputs, inputs);
    area->digest = ck_area_digest(&step->work.arena, &area->built.index);
    return put_artifacts_aside(area);
}
