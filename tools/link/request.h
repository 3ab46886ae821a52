/* What `cukiln link` was asked for. */
#ifndef LINK_REQUEST_H
#define LINK_REQUEST_H

#include "support/arena.h"

/* Each is "" where the user gave none, and a flag is any other text. All are strings, since they travel in a
 * file to the process that stands in for the linker. Paths are absolute. */
struct link_request {
    const char *name;
    const char *manifest;
    const char *compression;
    const char *runtime; /* the folder of another machine's run-time objects */
    const char *cache;
    const char *jobs;
    const char *at_start;
    const char *no_cache;
    const char *verbose;
    const char *quiet;
    const char *linker; /* that the command names by its path */
};

bool link_request_write(struct ck_arena *arena, const char *path, const struct link_request *request);
bool link_request_read(struct ck_arena *arena, const char *path, struct link_request *request);

#endif
