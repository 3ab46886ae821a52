/* Runs the real linker on the copies, with its output aside until all is done. */
#ifndef LINK_LINKER_H
#define LINK_LINKER_H

#include "link/inputs.h"

struct linker {
    struct ck_arena *arena;
    const struct link_line *line;
    const struct link_inputs *inputs;
    const char *folder;          /* for temporary files */
    const char *staged;          /* where the output waits */
    const char *map;             /* or NULL */
    struct line_additions added; /* to the last run */
};

/* Makes the folder in which the output waits, which the arena removes. */
bool linker_open(struct linker *linker);

/* What the linker prints is kept. */
bool linker_run(struct linker *linker, struct line_additions added, int *status);

/* Whether the last run's messages have this text. */
bool linker_has_said(const struct linker *linker, const char *text);

/* Prints what the last run did, and mends its map and its depfile, so that all name the user's own files. Any
 * other file that it wrote beside its output goes beside the real one. */
bool linker_report(const struct linker *linker);

#endif
