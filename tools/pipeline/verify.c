#include "pipeline/verify.h"

#include "code/compare.h"

static void compare(struct verify_job *job, const struct artifact_job *ours, struct ck_bytes theirs)
{
    struct ck_arena *arena = &job->step.work.arena;
    if (!theirs.data) {
        job->uncompared++;
        return;
    }
    job->compared++;
    const bool same = ours->artifact.kind == CUKILN_KIND_CUBIN
                          ? ck_cubin_same_code(arena, ours->image, theirs)
                          : ck_ptx_same_code(arena, ours->image, theirs);
    if (!same)
        ck_strings_add(&job->kept, &job->differences,
                       ck_format(&job->kept, "%s: %s", ours->step.title, cukiln_error_message()));
}

bool verify_step(struct step *step)
{
    struct verify_job *job = step->job;
    struct ck_arena *arena = &step->work.arena;
    ck_tiers sms = {0};
    for (size_t i = 0; i < job->cubins.count; i++)
        CK_PUSH(arena, sms) = (cukiln_tier){(uint16_t)job->cubins.items[i]->artifact.sm, 0};
    struct plain_output plain = {.cubins = ck_alloc(arena, sms.count, sizeof *plain.cubins),
                                 .why_not = "they came ready-made, with no source to compile"};
    const struct frontend *frontend = job->compiled->frontend;
    step->work.why = "--against-compiler asks for it";
    if (frontend->compile_plainly &&
        !frontend->compile_plainly(&step->work, job->compiled->unit, sms, &plain))
        return false;
    job->why_not = plain.why_not;
    compare(job, job->compiled, plain.ptx);
    for (size_t i = 0; i < job->cubins.count; i++)
        compare(job, job->cubins.items[i], plain.cubins[i]);
    return true;
}
