#include "pipeline/gather.h"

#include "pack/artifact.h"
#include "pack/blobs.h"
#include "pack/partners.h"
#include "pipeline/pack.h"
#include "support/file.h"
#include "table/reader.h"

struct gather_job {
    struct step step;
    struct area_job *area;
    uint32_t position;
    const struct gather_job *partner; /* may be NULL */
    pack_jobs packs;
    struct step_group group;
};

static void free_packs(void *object)
{
    const struct gather_job *job = object;
    CK_EACH (struct pack_job, pack, job->packs)
        ck_arena_free(&pack->kept);
}

static bool read_partner(struct ck_arena *arena, const struct gather_job *partner, struct ck_area *area)
{
    struct ck_bytes blob;
    if (!ck_read_file(arena, partner->area->built.blob_path, SIZE_MAX, &blob) ||
        ck_area_read_in(arena, blob.data, blob.size, area) != CUKILN_OK)
        return false;
    area->position = partner->position;
    return true;
}

/* Nothing ships that the loader's own reader has not unpacked to the compiler's bytes. */
static bool check_blob(struct ck_arena *arena, const char *name, struct ck_packed blob,
                       const struct ck_area *partner)
{
    struct ck_table table;
    if (!ck_seal(arena, name, &blob, 1, &table))
        return false;
    const struct ck_area *area = table.areas.items;
    if (area->blob->has_partner && ck_area_set_partner(area, partner) != CUKILN_OK)
        return false;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        struct ck_arena scratch = {0};
        const bool whole =
            !artifact->shipped || ck_unpack_in(&scratch, area, artifact, &(struct ck_bytes){0});
        ck_arena_free(&scratch);
        if (!whole)
            return false;
    }
    return true;
}

/* The blob is sealed as a table of its own, until the output seals it with the others. */
static bool make_blob(struct step *step, struct ck_bytes *blob)
{
    const struct gather_job *job = step->job;
    const struct ck_area *index = &job->area->built.index;
    struct ck_arena *arena = &step->work.arena;
    struct ck_area partner;
    if (job->partner && !read_partner(arena, job->partner, &partner))
        return false;
    struct ck_packed_artifact *artifacts = ck_alloc(arena, job->packs.count, sizeof *artifacts);
    for (size_t i = 0; i < job->packs.count; i++)
        if (!pack_result(&step->work, &job->packs.items[i], &artifacts[i]))
            return false;
    const struct ck_packed packed = ck_write_blob_against(arena, index, artifacts, job->area->compression,
                                                          job->partner ? &partner : NULL);
    *blob = (struct ck_bytes){packed.data, packed.size};
    return check_blob(arena, index->name, packed, job->partner ? &partner : NULL) ||
           ck_error("it cannot be read back once packed: %s", cukiln_error_message());
}

/* The blob waits in a file, so that a build never holds its whole table. */
static bool gather_step(struct step *step)
{
    struct gather_job *job = step->job;
    struct area_job *area = job->area;
    struct ck_arena *arena = &step->work.arena;
    struct ck_hasher hasher = ck_cache_key("gather");
    ck_hash_packer(&hasher, area->compression);
    ck_hash_digest(&hasher, area->digest);
    if (job->partner) {
        ck_hash_digest(&hasher, job->partner->area->digest);
        ck_hash_bytes(&hasher, &job->partner->position, sizeof job->partner->position);
    }
    const struct cached_output wanted = {ck_hash_end(&hasher),
                                         "these artifacts have not been gathered before", make_blob, NULL};
    struct ck_result result;
    struct ck_area read;
    if (!step_output(step, &wanted, arena, &result) ||
        ck_area_read_in(arena, result.data.data, result.data.size, &read) != CUKILN_OK)
        return false;
    free_packs(job);
    area->built.packed =
        (struct ck_packed){ck_copy(&area->kept, result.data.data, ck_head_size(&read)), result.data.size};
    area->built.blob_path = ck_format(&area->kept, "%s.blob", step->work.folder);
    return ck_create_file(area->built.blob_path, result.data);
}

static const int32_t *choose_partners(struct ck_arena *arena, const struct plan *plan)
{
    struct ck_sketch *sketches = ck_alloc(arena, plan->areas.count, sizeof *sketches);
    for (size_t i = 0; i < plan->areas.count; i++)
        sketches[i] = plan->areas.items[i]->collect.sketch;
    return ck_choose_partners(arena, sketches, plan->areas.count);
}

static void start_job(struct area_job *area, struct gather_job *job)
{
    const struct step *collect = &area->step;
    job->area = area;
    job->step = (struct step){collect->title,
                              collect->source,
                              .cost = UINT64_MAX, /* it frees the packed artifacts */
                              .run = gather_step,
                              .job = job,
                              .work = {.toolchain = collect->work.toolchain,
                                       .root = collect->work.root,
                                       .folder = collect->work.folder,
                                       .log = ""}};
    job->group.last = &job->step;
    if (area->compression == CK_COMPRESS_NONE)
        CK_EACH (const struct ck_artifact, artifact, area->built.index.artifacts)
            job->step.input_size += artifact->size;
    else
        job->step.group = &job->group;
}

step_list gather_plan(struct ck_arena *arena, const struct plan *plan)
{
    const size_t count = plan->areas.count;
    const int32_t *partners = choose_partners(arena, plan);
    struct gather_job *jobs = ck_alloc(arena, count, sizeof *jobs);
    for (size_t i = 0; i < count; i++) {
        jobs[i].position = (uint32_t)i;
        start_job(&plan->areas.items[i]->collect, &jobs[i]);
    }
    step_list steps = {0};
    for (size_t i = 0; i < count; i++) {
        struct gather_job *job = &jobs[i];
        if (partners[i] != CK_NO_PARTNER) {
            job->partner = &jobs[partners[i]];
            step_after(arena, &job->step, &jobs[partners[i]].step);
        }
        job->packs =
            pack_plan(arena, job->area, job->partner ? job->partner->area : NULL, &job->step, &steps);
        ck_own(arena, job, free_packs);
        CK_PUSH(arena, steps) = &job->step;
    }
    return steps;
}
