/* An artifact between its making and its packing. No area is packed until all are known, and they wait
 * outside memory, so that a build never holds more than a few. */
#ifndef KEPT_ARTIFACT_H
#define KEPT_ARTIFACT_H

#include "pipeline/artifact_job.h"

struct kept_artifact {
    const struct artifact_job *job;
    uint32_t index;   /* among its area's */
    const char *path; /* NULL if it is read from its fatbin again */
};

/* Makes sure that the job's image can be read once it is freed. Any file that this needs is beside `folder`.
 */
bool kept_artifact_save(struct ck_arena *arena, const char *folder, struct kept_artifact *artifact);

/* Fails unless the bytes are still those that were made. */
bool kept_artifact_read(struct workspace *work, const struct kept_artifact *artifact, struct ck_bytes *image);

#endif
