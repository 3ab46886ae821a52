#include "nvrtc/sticky_restrict.h"

#include <pthread.h>
#include <string.h>

/* This load may go through the read-only cache only if the pointers are known not to alias. */
#define PROBE_SOURCE "extern \"C\" __global__ void probe(const int *a, int *b) { b[0] = 1; b[1] = *a; }"
#define READ_ONLY_LOAD "ld.global.nc"

/* NVRTC does not document these flags, so they are used only where needed, and their effect is checked. */
#define CLEARING_FLAGS CK_STRINGS("-Xnvvm=-Xopt", "-Xnvvm=-nvptx-kernel-params-restrict=0")

/* Compiles share it, and clearing the flag needs it alone. So a flag that is clear after a compile was clear
 * during it, and a job that has the flag keeps it to its end. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;

static void unlock(void *held)
{
    pthread_rwlock_unlock(held);
}

/* Freeing the result lets go of the lock, as does running out of memory. */
static struct ck_arena *hold_lock(struct ck_arena *arena, int (*take)(pthread_rwlock_t *))
{
    struct ck_arena *holder = ck_subarena(arena);
    take(&lock);
    ck_own(holder, &lock, unlock);
    return holder;
}

static bool is_clear(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, const struct ck_nvrtc_job *job,
                     ck_strings flags)
{
    const struct ck_nvrtc_job probe = {
        .name = "probe.cu",
        .text = PROBE_SOURCE,
        .seed = "probe",
        .target = ck_format(arena, "compute%s", strchr(job->target, '_')),
        .flags = flags,
    };
    struct ck_nvrtc_output output;
    return ck_nvrtc_compile(arena, nvrtc, &probe, &output) && !strstr(output.ptx.data, READ_ONLY_LOAD);
}

bool ck_nvrtc_compile_unaffected(struct ck_arena *arena, const struct ck_nvrtc *nvrtc,
                                 const struct ck_nvrtc_job *job, struct ck_nvrtc_output *output)
{
    const bool wanted = ck_strings_have(job->flags, "-restrict") || ck_strings_have(job->flags, "--restrict");
    struct ck_arena *held = hold_lock(arena, pthread_rwlock_rdlock);
    bool compiled = ck_nvrtc_compile(arena, nvrtc, job, output);
    const bool affected = compiled && !wanted && !is_clear(held, nvrtc, job, (ck_strings){0});
    ck_arena_free(held);
    if (!affected)
        return compiled;

    held = hold_lock(arena, pthread_rwlock_wrlock);
    const bool cleared = is_clear(held, nvrtc, job, CLEARING_FLAGS);
    compiled = cleared && ck_nvrtc_compile(arena, nvrtc, job, output);
    const bool still_affected = !cleared || (compiled && !is_clear(held, nvrtc, job, (ck_strings){0}));
    ck_arena_free(held);
    if (still_affected)
        return ck_error("another compile in this process gave NVRTC -restrict, and NVRTC would apply that to "
                        "this source too: write __restrict__ in the other source instead");
    return compiled;
}
