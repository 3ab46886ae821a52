/* A copy of a source that nvcc can take as its main file, where the source itself will not do: because text
 * must follow it, or because nvcc's shell would expand its path. */
#ifndef SOURCE_COPY_H
#define SOURCE_COPY_H

#include "cache/inputs.h"
#include "frontend/workspace.h"

struct source_copy {
    const char *original; /* as the preprocessor is given it */
    const char *path;     /* in the step's folder */
    struct ck_bytes text;
};

/* Makes the copy's folder, below one of this name. Links there lead each of the compile's lookups to the
 * file that it finds from the original's folder. */
bool source_copy_open(struct workspace *work, const char *name, const char *original, ck_lookups lookups,
                      struct source_copy *copy);

/* Writes the copy, with this text after the original's. */
bool source_copy_write(struct workspace *work, const struct source_copy *copy, struct ck_bytes more);

/* What a tool in the root calls this file if it comes to it from the copy; NULL if it cannot. */
const char *source_copy_name_of(struct ck_arena *arena, const struct source_copy *copy, const char *file);

#endif
