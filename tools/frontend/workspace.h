/* Where one step works: its memory, its folder, and the record of the tools that it ran. One thread uses it.
 */
#ifndef WORKSPACE_H
#define WORKSPACE_H

#include "frontend/toolchain.h"

struct workspace {
    const struct toolchain *toolchain;
    const char *root;   /* of the project */
    const char *folder; /* absolute; made when it is first needed */
    bool has_folder;
    struct ck_arena arena; /* freed when the step ends, which removes the folder */

    const char *why;     /* set if the step did real work, and did not find its result in the cache */
    const char *log;     /* what the tools said; it starts as "" */
    ck_strings commands; /* that ran */
    atomic_int group;    /* of the tool that is running */
};

enum tool_place {
    TOOL_IN_ROOT,          /* here, reading the sources; it finds the step's folder as CK_SHARED_FOLDER */
    TOOL_APART,            /* here, in the step's folder */
    TOOL_LAUNCHED_IN_ROOT, /* through the launcher */
    TOOL_LAUNCHED_APART    /* through the launcher, in the step's folder, where no source path resolves */
};

struct tool_run {
    enum tool_place place;
    ck_strings arguments;
    ck_strings environment;     /* the toolchain's if it is empty */
    const char *name;           /* for messages; may be NULL */
    struct ck_outcome *outcome; /* takes what the tool prints; if it is NULL, the log does */
};

bool workspace_run(struct workspace *work, const struct tool_run *run);
void workspace_log(struct workspace *work, const char *text);
bool workspace_write(struct workspace *work, const char *name, struct ck_bytes bytes);

/* Reads what a tool wrote, and fails if the disk may have cut it short. */
bool workspace_read(struct workspace *work, const char *name, struct ck_bytes *bytes);

#endif
