#include "pipeline/kept_artifact.h"

#include "support/file.h"

bool kept_artifact_save(struct ck_arena *arena, const char *folder, struct kept_artifact *artifact)
{
    const struct artifact_job *job = artifact->job;
    if (!job->artifact.shipped || job->frontend == &fatbin_frontend)
        return true;
    artifact->path = ck_format(arena, "%s.%u", folder, artifact->index);
    return ck_create_file(artifact->path, job->image);
}

bool kept_artifact_read(struct workspace *work, const struct kept_artifact *artifact, struct ck_bytes *image)
{
    const struct artifact_job *job = artifact->job;
    struct compiled read = {0};
    if (artifact->path ? !ck_read_file(&work->arena, artifact->path, CK_MAX_ARTIFACT_SIZE, &read.output)
                       : !job->frontend->compile(work, job->unit, &read))
        return false;
    *image = read.output;
    return ck_digest_equal(ck_sha256(image->data, image->size), job->artifact.sha256) ||
           ck_error("%s changed during the build", artifact->path ? artifact->path : job->step.source);
}
