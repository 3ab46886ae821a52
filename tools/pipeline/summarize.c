#include "pipeline/summarize.h"

#include "manifest/code_summary.h"

static struct ck_digest cache_key(const struct ck_area *index)
{
    struct ck_hasher hasher = ck_cache_key("summary");
    CK_EACH (const struct ck_artifact, artifact, index->artifacts) {
        if (!artifact->shipped)
            continue;
        ck_hash_string(&hasher, artifact_target(index, artifact).text);
        ck_hash_digest(&hasher, artifact->sha256);
    }
    return ck_hash_end(&hasher);
}

/* It is cached, since it reads every instruction, and an edit to one area must not cost that for all. */
json_t *summarize_area(struct ck_arena *arena, struct workspace *work, const struct ck_area *index,
                       artifact_jobs jobs)
{
    struct ck_arena *scratch = &work->arena;
    struct ck_cache *cache = work->toolchain->cache;
    const struct ck_digest key = cache_key(index);
    struct ck_result result = {0};
    json_t *summary =
        ck_cache_get(scratch, cache, key, &result) ? json_parse(arena, "the cache", result.data) : NULL;
    if (summary)
        return summary;

    summary = code_summary_start(arena);
    for (size_t i = 0; i < jobs.count; i++) {
        const struct artifact_job *job = jobs.items[i];
        if (!job->only_to_check && job->artifact.shipped)
            code_summary_add(summary,
                             artifact_target(index, ck_area_find_artifact(index, &job->artifact)).text,
                             job->artifact.kind, job->image);
    }
    result = (struct ck_result){.log = ck_string_bytes("")};
    if (json_render(scratch, summary, &result.data))
        ck_cache_put(scratch, cache, key, result);
    return summary;
}
