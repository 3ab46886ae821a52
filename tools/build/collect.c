/* The step that gathers an area's artifacts into its index and its blob. */
#include "build/build.h"

#include "pack/kernels.h"

#include <string.h>
#include <zstd.h>

static struct ck_digest packing_key(struct ck_arena *arena, const struct area_plan *area)
{
    const struct ck_bytes index = ck_area_encode(arena, &area->index);
    const unsigned how[] = {area->build->project->compression, ZSTD_versionNumber()};
    struct ck_hasher hasher = ck_cache_key("pack");
    ck_hash_bytes(&hasher, how, sizeof how);
    ck_hash_bytes(&hasher, index.data, index.size);
    return ck_hash_end(&hasher);
}

static void pack(struct area_plan *area, const struct ck_bytes *images)
{
    struct ck_arena *arena = &area->step.scratch;
    const struct ck_digest key = packing_key(arena, area);
    struct ck_result result = {0};
    if (!ck_cache_get(arena, &area->build->cache, key, &result)) {
        area->step.why = "these artifacts have not been packed before";
        const struct ck_packed packed =
            ck_pack(arena, &area->index, images, area->build->project->compression);
        result.data = (struct ck_bytes){packed.data, packed.size};
        ck_cache_put(arena, &area->build->cache, key, result);
    }
    area->packed =
        (struct ck_packed){ck_copy(&area->kept, result.data.data, result.data.size), result.data.size};
}

static int compare_inputs(const void *a, const void *b)
{
    return strcmp(((const struct ck_input *)a)->path, ((const struct ck_input *)b)->path);
}

static ck_inputs area_inputs(struct ck_arena *arena, const struct area_plan *area)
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
    struct area_plan *area = step->job;
    struct ck_bytes *images = ck_alloc(&step->scratch, area->jobs.count, sizeof *images);
    CK_LIST(struct ck_ptx) tiers = {0};
    area->index.name = area->spec->name;
    area->usages = ck_alloc(&area->kept, area->jobs.count, sizeof *area->usages);
    for (size_t i = 0; i < area->jobs.count; i++) {
        const struct artifact_job *job = area->jobs.items[i];
        if (job->only_to_check)
            continue;
        images[area->index.artifacts.count] = job->image;
        area->usages[area->index.artifacts.count] = job->cubin_facts.kernels;
        CK_PUSH(&area->kept, area->index.artifacts) = job->artifact;
        if (!job->ptx)
            CK_PUSH(&step->scratch, tiers) = job->ptx_facts;
    }
    if (!ck_kernels_merge(&area->kept, tiers.items, tiers.count, &area->index))
        return false;
    const ck_inputs inputs = area_inputs(&step->scratch, area);
    area->inputs = (ck_inputs){
        (struct ck_input *)ck_copy(&area->kept, inputs.items, inputs.count * sizeof *inputs.items),
        inputs.count, inputs.count};
    pack(area, images);
    for (size_t i = 0; i < area->jobs.count; i++)
        ck_arena_free(&area->jobs.items[i]->image_arena);
    return true;
}
