#include "pipeline/step.h"

void step_after(struct ck_arena *arena, struct step *step, struct step *before)
{
    CK_PUSH(arena, before->followers) = step;
    step->waits_for++;
}

bool step_output(struct step *step, const struct cached_output *wanted, struct ck_arena *arena,
                 struct ck_result *result)
{
    struct workspace *work = &step->work;
    struct ck_cache *cache = work->toolchain->cache;
    if (ck_cache_get(arena, cache, wanted->key, result)) {
        workspace_log(work, result->log.data);
        return !wanted->inspect || wanted->inspect(step, result->data);
    }
    work->why = wanted->why;
    struct ck_bytes made;
    if (!wanted->make(step, &made) || (wanted->inspect && !wanted->inspect(step, made)))
        return false;
    *result = (struct ck_result){{ck_copy(arena, made.data, made.size), made.size},
                                 ck_string_bytes(work->log),
                                 ck_sha256(made.data, made.size)};
    ck_cache_put(&work->arena, cache, wanted->key, *result);
    return true;
}
