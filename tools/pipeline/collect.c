#include "pipeline/collect.h"

#include "code/cubin_interface.h"
#include "code/jit_options.h"
#include "code/kernels.h"
#include "pack/artifact.h"
#include "pack/blobs.h"
#include "pipeline/facts.h"
#include "pipeline/fatbin_index.h"
#include "support/file.h"
#include "support/system.h"

#include <string.h>

void collect_plan_packing(struct ck_arena *arena, struct area_job *area, step_list *steps)
{
    area->packs = pack_plan(arena, area->jobs, area->compression, &area->step, steps);
    area->group.last = &area->step;
    area->step.group = &area->group;
    for (size_t i = 0; i < area->jobs.count; i++) {
        struct artifact_job *job = area->jobs.items[i];
        job->step.group = &area->group;
        job->step.output_size = &job->image.size;
        if (!job->ptx && !area_is_cuda(area->built.spec))
            job->step.input_size = (size_t)ck_file_status(job->step.source).size;
    }
    CK_EACH (struct pack_job, job, area->packs)
        job->step.group = &area->group;
}

void collect_free_packing(struct area_job *area)
{
    CK_EACH (struct pack_job, job, area->packs)
        ck_arena_free(&job->kept);
}

/* Nothing ships that the loader's own reader has not unpacked to the compiler's bytes. */
static bool check_blob(struct ck_arena *arena, const char *name, struct ck_packed blob)
{
    struct ck_table table;
    if (!ck_seal(arena, name, &blob, 1, &table))
        return false;
    CK_EACH (const struct ck_artifact, artifact, table.areas.items->artifacts) {
        struct ck_arena scratch = {0};
        const bool whole =
            !artifact->shipped || ck_unpack_in(&scratch, table.areas.items, artifact, &(struct ck_bytes){0});
        ck_arena_free(&scratch);
        if (!whole)
            return false;
    }
    return true;
}

static void free_artifacts(struct area_job *area)
{
    for (size_t i = 0; i < area->jobs.count; i++)
        ck_arena_free(&area->jobs.items[i]->image_arena);
    collect_free_packing(area);
}

/* The blob is sealed as a table of its own, until the output seals it with the others. */
static bool make_blob(struct step *step, struct ck_bytes *blob)
{
    struct area_job *area = step->job;
    struct ck_arena *arena = &step->work.arena;
    CK_LIST(struct ck_packed_artifact) artifacts = {0};
    CK_EACH (const struct pack_job, job, area->packs)
        CK_PUSH(arena, artifacts) = pack_result(job);
    const struct ck_packed packed =
        ck_write_blob(arena, &area->built.index, artifacts.items, area->compression);
    free_artifacts(area);
    *blob = (struct ck_bytes){packed.data, packed.size};
    return check_blob(arena, area->built.index.name, packed) ||
           ck_error("it cannot be read back once packed: %s", cukiln_error_message());
}

/* The blob waits in a file, so that a build never holds its whole table. */
static bool gather(struct area_job *area)
{
    struct ck_arena *arena = &area->step.work.arena;
    struct ck_hasher hasher = ck_cache_key("gather");
    ck_hash_packer(&hasher, area->compression);
    ck_hash_digest(&hasher, ck_area_digest(arena, &area->built.index));
    const struct recipe recipe = {ck_hash_end(&hasher), "these artifacts have not been gathered before",
                                  make_blob, NULL};
    struct ck_result result;
    struct ck_area read;
    if (!step_output(&area->step, &recipe, arena, &result) ||
        ck_area_read_in(arena, result.data.data, result.data.size, &read) != CUKILN_OK)
        return false;
    area->built.packed =
        (struct ck_packed){ck_copy(&area->kept, result.data.data, ck_head_size(&read)), result.data.size};
    area->built.blob_path = ck_format(&area->kept, "%s.blob", area->step.work.folder);
    return ck_create_file(area->built.blob_path, result.data);
}

static int compare_inputs(const void *a, const void *b)
{
    return strcmp(((const struct ck_input *)a)->path, ((const struct ck_input *)b)->path);
}

static ck_inputs area_inputs(struct ck_arena *arena, const struct area_job *area)
{
    ck_inputs all = {0};
    for (size_t i = 0; i < area->jobs.count; i++)
        CK_EACH (const struct ck_input, input, area->jobs.items[i]->inputs)
            CK_PUSH(arena, all) = *input;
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

/* An area's flags are the same for all its tiers, but for the target. A fatbin's entries have their own. */
static void choose_jit_options(struct area_job *area)
{
    struct ck_area *index = &area->built.index;
    const uint32_t toolkit = area->step.work.toolchain->version;
    const struct ck_jit_options options = ck_jit_options(&area->kept, area->jobs.items[0]->unit->ptxas_flags);
    CK_EACH (struct ck_artifact, artifact, index->artifacts) {
        if (artifact->kind != CUKILN_KIND_PTX || !artifact->shipped || index->is_fatbin)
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
        ck_area_add_artifact(&area->kept, &area->built.index, job->artifact);
    }
    if (!check_ships_something(&area->built.index) || !merge_facts(area))
        return false;
    choose_jit_options(area);
    const ck_inputs inputs = area_inputs(&step->work.arena, area);
    area->built.inputs = (ck_inputs){
        (struct ck_input *)ck_copy(&area->kept, inputs.items, inputs.count * sizeof *inputs.items),
        inputs.count, inputs.count};
    const bool gathered = gather(area);
    free_artifacts(area);
    return gathered;
}
