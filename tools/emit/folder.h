/* The output folder. Files are staged in a work folder inside it, and renamed once all are whole. No file
 * that cukiln did not write for this table is ever replaced or removed. */
#ifndef FOLDER_H
#define FOLDER_H

#include "base/sha256.h"
#include "report/json.h"

struct output_folder {
    struct ck_arena *arena;
    const char *path;
    const char *table;
    const char *work;   /* absolute, and inside the folder, where a cluster's nodes can see it too */
    json_t *hashes;     /* the SHA-256 of every staged file, by name */
    ck_strings changed; /* those that wait in the work folder */
};

/* Makes the folder, waits for any other build there, and makes the work folder. Freeing the arena removes
 * that, and lets the next build in. */
bool folder_open(struct ck_arena *arena, const char *path, const char *table, struct output_folder *folder);

/* A file that already holds these bytes is left untouched. The manifest must be staged last. */
bool folder_stage(struct output_folder *folder, const char *name, struct ck_bytes bytes);

/* The same for a file in the work folder that is too large to hold in memory. */
bool folder_stage_file(struct output_folder *folder, const char *name, const char *path,
                       struct ck_digest sha256);

/* Puts the staged files in place, and removes the data files that only the previous manifest lists. */
bool folder_commit(const struct output_folder *folder);

#endif
