/* Keeps the build machine's paths out of NVRTC's PTX. NVRTC has no option for that, and no preprocessed text
 * to edit as frontend/neutral_paths.h describes. */
#ifndef NVRTC_PATHS_H
#define NVRTC_PATHS_H

#include "nvrtc/nvrtc.h"

/* Opens each folder that the job names by an absolute path, and gives it an alias below /proc/self/fd. The
 * descriptors have fixed numbers, so this is only for a process that runs one job. */
bool nvrtc_alias_folders(struct ck_arena *arena, const struct ck_nvrtc *nvrtc, struct ck_nvrtc_job *job);

/* No alias reaches a header that an #include names by its absolute path. This renames it in the PTX's line
 * information, and fails if a string holds that path. */
bool nvrtc_hide_named_paths(struct ck_arena *arena, struct ck_nvrtc_output *output);

#endif
