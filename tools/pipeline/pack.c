/* A step's output is its struct ck_payload, and then the bytes of its parts. */
#include "pipeline/pack.h"

#include "pack/artifact.h"
#include "pack/partners.h"
#include "pack/prefixes.h"

#include <string.h>

static bool make(struct step *step, struct ck_bytes *output)
{
    const struct pack_job *job = step->job;
    struct workspace *work = &step->work;
    struct ck_artifact_input input = {0};
    if (!kept_artifact_read(work, job->artifact, &input.image) ||
        (job->prefix && !kept_artifact_read(work, job->prefix, &input.prefix)) ||
        (job->counterpart && !kept_artifact_read(work, job->counterpart, &input.counterpart)))
        return false;
    const struct ck_packed_artifact packed = ck_pack_artifact(&work->arena, &input, job->compression);
    struct ck_text out = ck_text(&work->arena);
    ck_append(&out, &packed.payload, sizeof packed.payload);
    for (size_t role = 0; role < CK_PARTS; role++)
        ck_append(&out, packed.parts[role].bytes, packed.parts[role].size);
    *output = ck_text_bytes(&out);
    return true;
}

static bool pack_step(struct step *step)
{
    struct pack_job *job = step->job;
    const struct kept_artifact *inputs[] = {job->artifact, job->prefix, job->counterpart};
    struct ck_hasher hasher = ck_cache_key("pack");
    ck_hash_packer(&hasher, job->compression);
    for (size_t i = 0; i < CK_COUNT(inputs); i++)
        ck_hash_digest(&hasher, inputs[i] ? inputs[i]->job->artifact.sha256 : (struct ck_digest){{0}});
    const struct cached_output wanted = {ck_hash_end(&hasher), "this artifact has not been packed before",
                                         make, NULL};
    struct ck_result result;
    if (!step_output(step, &wanted, &job->kept, &result))
        return false;

    job->kept_size = result.data.size;
    struct ck_payload *payload = memcpy(&job->packed.payload, result.data.data, sizeof *payload);
    payload->prefix = job->prefix ? job->prefix->index : 0;
    payload->counterpart = job->counterpart ? job->counterpart->index : 0;
    const uint8_t *bytes = (const uint8_t *)result.data.data + sizeof *payload;
    for (size_t role = 0; role < CK_PARTS; role++) {
        job->packed.parts[role] = (struct ck_slice){bytes, payload->parts[role].packed_size};
        bytes += payload->parts[role].packed_size;
    }
    return true;
}

static const struct kept_artifact *find_counterpart(const struct area_job *partner,
                                                    const struct ck_artifact *artifact)
{
    const struct ck_artifact *found = partner ? ck_area_find_artifact(&partner->built.index, artifact) : NULL;
    if (!found || !found->shipped || !ck_may_lean_on(artifact->size, found->size))
        return NULL;
    return &partner->artifacts.items[found - partner->built.index.artifacts.items];
}

pack_jobs pack_plan(struct ck_arena *arena, const struct area_job *area, const struct area_job *partner,
                    struct step *gather, step_list *steps)
{
    const int32_t *prefixes = ck_area_prefixes(arena, &area->built.index);
    const size_t count = area->artifacts.count;
    const pack_jobs packs = {ck_alloc(arena, count, sizeof *packs.items), count, 0};
    for (size_t i = 0; i < count; i++) {
        struct pack_job *job = &packs.items[i];
        const struct ck_artifact *artifact = &area->built.index.artifacts.items[i];
        job->artifact = &area->artifacts.items[i];
        job->compression = area->compression;
        if (job->compression == CK_COMPRESS_NONE || !artifact->shipped)
            continue;
        job->prefix = prefixes[i] == CK_NO_PREFIX ? NULL : &area->artifacts.items[prefixes[i]];
        job->counterpart = find_counterpart(partner, artifact);
        job->step = (struct step){ck_format(arena, "%s.packed", job->artifact->job->step.title),
                                  gather->source,
                                  .cost = artifact->size,
                                  .run = pack_step,
                                  .job = job,
                                  .work = gather->work,
                                  .group = gather->group,
                                  .output_size = &job->kept_size};
        step_after(arena, gather, &job->step);
        CK_PUSH(arena, *steps) = &job->step;
    }
    return packs;
}

bool pack_result(struct workspace *work, const struct pack_job *job, struct ck_packed_artifact *packed)
{
    *packed = job->packed;
    struct ck_bytes image;
    if (job->compression != CK_COMPRESS_NONE || !job->artifact->job->artifact.shipped)
        return true;
    if (!kept_artifact_read(work, job->artifact, &image))
        return false;
    *packed = ck_store_artifact(image);
    return true;
}
