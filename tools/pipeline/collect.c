#include "pipeline/collect.h"

#include "code/kernels.h"

#include <string.h>

static bool make_blob(struct step *step, struct ck_bytes *blob)
{
    const struct area_job *area = step->job;
    CK_LIST(struct ck_bytes) images = {0};
    for (size_t i = 0; i < area->jobs.count; i++)
        if (!area->jobs.items[i]->only_to_check)
            CK_PUSH(&step->work.arena, images) = area->jobs.items[i]->image;
    const struct ck_packed packed =
        ck_pack(&step->work.arena, &area->built.index, images.items, area->compression);
    *blob = (struct ck_bytes){packed.data, packed.size};
    return true;
}

static bool pack(struct area_job *area)
{
    struct ck_hasher hasher = ck_cache_key("pack");
    ck_hash_packer(&hasher, area->compression);
    ck_hash_digest(&hasher, ck_area_digest(&area->step.work.arena, &area->built.index));
    const struct recipe recipe = {ck_hash_end(&hasher), "these artifacts have not been packed before",
                                  make_blob, NULL};
    struct ck_result result;
    if (!step_output(&area->step, &recipe, &area->kept, &result))
        return false;
    area->built.packed = (struct ck_packed){(char *)result.data.data, result.data.size};
    return true;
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

bool collect_step(struct step *step)
{
    struct area_job *area = step->job;
    CK_LIST(struct ck_ptx) tiers = {0};
    area->built.index.name = area->built.spec->name;
    area->built.usages = ck_alloc(&area->kept, area->jobs.count, sizeof *area->built.usages);
    for (size_t i = 0; i < area->jobs.count; i++) {
        const struct artifact_job *job = area->jobs.items[i];
        if (job->only_to_check)
            continue;
        area->built.usages[area->built.index.artifacts.count] = job->cubin_facts.kernels;
        ck_area_add_artifact(&area->kept, &area->built.index, job->artifact);
        if (!job->ptx)
            CK_PUSH(&step->work.arena, tiers) = job->ptx_facts;
    }
    if (!ck_kernels_merge(&area->kept, tiers.items, tiers.count, &area->built.index))
        return false;
    const ck_inputs inputs = area_inputs(&step->work.arena, area);
    area->built.inputs = (ck_inputs){
        (struct ck_input *)ck_copy(&area->kept, inputs.items, inputs.count * sizeof *inputs.items),
        inputs.count, inputs.count};
    const bool packed = pack(area);
    for (size_t i = 0; i < area->jobs.count; i++)
        ck_arena_free(&area->jobs.items[i]->image_arena);
    return packed;
}
