/* The output folder. Files are staged in a work folder inside it, and renamed once all are whole. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "build/build.h"

/* Makes the folder, waits for any other build there, and makes `build->work`. The arena
 * removes that and ends the turn. */
bool output_open(struct build *build);

struct output {
    struct ck_digest digest;
    json_t *files; /* the SHA-256 of each, by name */
    size_t written;
};

/* Writes the files that differ, and removes the data files that only the previous manifest lists. */
bool output_write(const struct build *build, struct output *output);

/* depfile.c */

/* Either path may be NULL. `started` is ck_os_milliseconds() from before the first input was read: an input
 * that has changed since then leaves the rule out of date. */
bool depfile_write(const struct build *build, const char *depfile, const char *stamp, double started);

/* Adds a path as make, ninja and CMake all read it, or fails if they share no spelling. */
bool depfile_escape(struct ck_text *text, const char *path);

#endif
