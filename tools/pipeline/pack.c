/* A step's output is its struct ck_payload, and then the bytes of its parts. */
#include "pipeline/pack.h"

#include "pack/artifact.h"
#include "pack/prefixes.h"

#include <string.h>

/* Below a compile and above a cubin, so that an area is finished, and freed, soon after its last cubin. */
#define PACK_COST (UINT64_C(1) << 47)

/* A step may withhold its artifact after the plan is made. */
static const struct artifact_job *prefix_of(const struct pack_job *job)
{
    return job->prefix && job->prefix->artifact.shipped ? job->prefix : NULL;
}

static bool make(struct step *step, struct ck_bytes *output)
{
    const struct pack_job *job = step->job;
    const struct artifact_job *prefix = prefix_of(job);
    const struct ck_packed_artifact packed =
        ck_pack_artifact(&step->work.arena, job->artifact->image,
                         prefix ? prefix->image : (struct ck_bytes){0}, job->compression);
    struct ck_text out = ck_text(&step->work.arena);
    ck_append(&out, &packed.payload, sizeof packed.payload);
    for (size_t role = 0; role < CK_PARTS; role++)
        ck_append(&out, packed.parts[role].bytes, packed.parts[role].size);
    *output = ck_text_bytes(&out);
    return true;
}

static bool pack_step(struct step *step)
{
    struct pack_job *job = step->job;
    if (!job->artifact->artifact.shipped)
        return true;
    struct ck_hasher hasher = ck_cache_key("pack");
    ck_hash_packer(&hasher, job->compression);
    ck_hash_digest(&hasher, job->artifact->artifact.sha256);
    if (prefix_of(job))
        ck_hash_digest(&hasher, job->prefix->artifact.sha256);
    const struct recipe recipe = {ck_hash_end(&hasher), "this artifact has not been packed before", make,
                                  NULL};
    struct ck_result result;
    if (!step_output(step, &recipe, &job->kept, &result))
        return false;

    struct ck_payload *payload = memcpy(&job->packed.payload, result.data.data, sizeof *payload);
    payload->prefix = job->prefix_index;
    const uint8_t *bytes = (const uint8_t *)result.data.data + sizeof *payload;
    for (size_t role = 0; role < CK_PARTS; role++) {
        job->packed.parts[role] = (struct ck_slice){bytes, payload->parts[role].packed_size};
        bytes += payload->parts[role].packed_size;
    }
    return true;
}

pack_jobs pack_plan(struct ck_arena *arena, artifact_jobs jobs, enum ck_compression compression,
                    struct step *collect, step_list *steps)
{
    struct ck_area area = {0};
    artifact_jobs makers = {0};
    for (size_t i = 0; i < jobs.count; i++) {
        if (jobs.items[i]->only_to_check)
            continue;
        CK_PUSH(arena, area.artifacts) = jobs.items[i]->artifact;
        CK_PUSH(arena, makers) = jobs.items[i];
    }
    const int32_t *prefixes = ck_area_prefixes(arena, &area);
    const pack_jobs packs = {ck_alloc(arena, makers.count, sizeof *packs.items), makers.count, 0};

    for (size_t i = 0; i < packs.count; i++) {
        struct pack_job *job = &packs.items[i];
        job->artifact = makers.items[i];
        job->compression = compression;
        if (compression == CK_COMPRESS_NONE || !job->artifact->artifact.shipped)
            continue;
        job->step = (struct step){ck_format(arena, "%s.packed", job->artifact->step.title),
                                  collect->source,
                                  .cost = PACK_COST,
                                  .run = pack_step,
                                  .job = job,
                                  .work = collect->work};
        step_after(arena, &job->step, &makers.items[i]->step);
        if (prefixes[i] != CK_NO_PREFIX) {
            job->prefix_index = (uint32_t)prefixes[i];
            job->prefix = makers.items[job->prefix_index];
            step_after(arena, &job->step, &makers.items[job->prefix_index]->step);
        }
        step_after(arena, collect, &job->step);
        CK_PUSH(arena, *steps) = &job->step;
    }
    return packs;
}

struct ck_packed_artifact pack_result(const struct pack_job *job)
{
    return job->compression == CK_COMPRESS_NONE ? ck_store_artifact(job->artifact->image) : job->packed;
}
