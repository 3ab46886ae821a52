#include "pipeline/link.h"

#include "pipeline/compile.h"
#include "pipeline/facts.h"
#include "pipeline/placement.h"

static const struct ck_digest no_key;

static object_list objects_of(struct artifact_job *job)
{
    object_list objects = {0};
    for (size_t i = 0; i < job->objects.count; i++) {
        const struct artifact_job *object = job->objects.items[i];
        const char *file = ck_format(&job->step.work.arena, "%s.fatbin", object->unit->source->name);
        CK_PUSH(&job->step.work.arena, objects) = (struct object){object->step.source, file, object->image};
    }
    return objects;
}

static bool make(struct step *step, struct ck_bytes *ptx)
{
    struct artifact_job *job = step->job;
    const object_list objects = objects_of(job);
    return nvlink_to_ptx(&step->work, &job->unit->linker, objects, ptx) &&
           nvlink_check_prototypes(&step->work, &job->unit->linker, objects);
}

static bool inspect(struct step *step, struct ck_bytes ptx)
{
    struct artifact_job *job = step->job;
    struct ck_text declarations = ck_text(&step->work.arena);
    for (size_t i = 0; i < job->objects.count; i++)
        ck_print(&declarations, "%s\n", job->objects.items[i]->declarations);
    return facts_of_ptx(job, ptx, ck_text_bytes(&declarations).data);
}

static bool link_objects(struct artifact_job *job)
{
    struct ck_hasher hasher = ck_cache_key("link");
    ck_hash_digest(&hasher, job->unit->linker.ptx_key);
    for (size_t i = 0; i < job->objects.count; i++) {
        const struct artifact_job *object = job->objects.items[i];
        ck_hash_string(&hasher, object->unit->source->name);
        ck_hash_digest(&hasher, ck_sha256(object->image.data, object->image.size));
    }
    const struct cached_output wanted = {ck_hash_end(&hasher),
                                         "these objects have not been linked by this nvlink", make, inspect};
    struct ck_result result;
    if (!step_output(&job->step, &wanted, &job->image_arena, &result))
        return false;
    job->image = result.data;
    return true;
}

/* Also the check that no symbol is undefined. The cache's entry is empty if the runtime is not needed. */
static bool find_need_of_runtime(struct artifact_job *job, bool *needed)
{
    struct workspace *work = &job->step.work;
    *needed = false;
    if (!ptx_may_need_more(job->image))
        return true;
    struct ck_hasher hasher = ck_cache_key("needs runtime");
    ck_hash_digest(&hasher, job->unit->linker.cubin_key);
    ck_hash_digest(&hasher, job->artifact.sha256);
    const struct ck_digest key = ck_hash_end(&hasher);
    struct ck_result result;
    if (ck_cache_get(&work->arena, work->toolchain->cache, key, &result)) {
        *needed = result.data.size > 0;
        return true;
    }
    if (!work->why)
        work->why = "it is not known whether this PTX needs the device runtime";
    if (!nvlink_check(work, &job->unit->linker, objects_of(job), job->image, needed))
        return false;
    ck_cache_put(&work->arena, work->toolchain->cache, key,
                 (struct ck_result){.data = ck_string_bytes(*needed ? "yes" : "")});
    return true;
}

static struct ck_hasher start_key(const struct artifact_job *job)
{
    struct ck_hasher hasher = ck_cache_key("linked");
    ck_hash_digest(&hasher, job->unit->linker.ptx_key);
    ck_hash_digest(&hasher, job->unit->linker.cubin_key);
    return hasher;
}

/* Takes over what the objects depended on, and frees them. */
static void absorb_objects(struct artifact_job *job)
{
    struct ck_hasher hasher = start_key(job);
    bool sure = true;
    for (size_t i = 0; i < job->objects.count; i++) {
        struct artifact_job *object = job->objects.items[i];
        sure &= !ck_digest_equal(object->cache_key, no_key);
        ck_hash_digest(&hasher, object->cache_key);
        CK_EXTEND(&job->image_arena, job->inputs, object->inputs);
        ck_arena_free(&object->image_arena);
    }
    job->cache_key = sure ? ck_hash_end(&hasher) : no_key;
}

bool link_step(struct step *step)
{
    struct artifact_job *job = step->job;
    if (!link_objects(job) || !find_need_of_runtime(job, &job->artifact.needs_device_runtime))
        return false;
    if (job->artifact.needs_device_runtime)
        job->artifact.shipped = false;
    absorb_objects(job);
    rank_assemblies(job);
    return true;
}

bool link_find(struct ck_arena *arena, const struct artifact_job *job, struct ck_found *found)
{
    if (!placement_find(arena, job->placement))
        return false;
    struct ck_hasher hasher = start_key(job);
    for (size_t i = 0; i < job->objects.count; i++) {
        struct ck_found object = {0};
        if (!compile_find(arena, job->objects.items[i], &object) || ck_digest_equal(object.key, no_key))
            return false;
        ck_hash_digest(&hasher, object.key);
        CK_EXTEND(arena, found->inputs, object.inputs);
    }
    found->key = ck_hash_end(&hasher);
    return true;
}
