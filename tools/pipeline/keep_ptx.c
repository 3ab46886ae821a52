#include "pipeline/keep_ptx.h"

#include "code/jit_options.h"
#include "support/file.h"
#include "support/path.h"
#include "table/kept_ptx.h"

bool is_ptx_for_jit(struct ck_arena *arena, const struct artifact_job *job)
{
    return job->artifact.kind == CUKILN_KIND_PTX && !job->artifact.needs_device_runtime &&
           ck_jit_options(arena, job->unit->ptxas_flags).lost.count == 0;
}

/* NULL if the job's image is not one to keep. */
static const char *path_for(struct ck_arena *arena, const char *folder, const char *area,
                            const struct artifact_job *job)
{
    if (job->artifact.shipped || !is_ptx_for_jit(arena, job))
        return NULL;
    return ck_path_join(arena, folder, ck_kept_ptx_name(area, &job->artifact).text);
}

bool keep_ptx_write(struct ck_arena *arena, const char *folder, const char *area, artifact_jobs jobs)
{
    for (size_t i = 0; i < jobs.count; i++) {
        const struct artifact_job *job = jobs.items[i];
        const char *path = path_for(arena, folder, area, job);
        if (path && !ck_file_holds(path, job->image) && !ck_replace_file(arena, path, job->image))
            return false;
    }
    return true;
}

void keep_ptx_list(struct ck_arena *arena, const char *folder, const char *area, artifact_jobs jobs,
                   json_t *hashes)
{
    for (size_t i = 0; i < jobs.count; i++) {
        const char *path = path_for(arena, folder, area, jobs.items[i]);
        if (path)
            json_object_set_new_nocheck(hashes, path,
                                        json_string(ck_hex(jobs.items[i]->artifact.sha256).text));
    }
}
