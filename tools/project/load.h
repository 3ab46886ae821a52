/* Joins the command line's settings to the project file, checks the names, and makes paths start at the root.
 */
#ifndef LOAD_H
#define LOAD_H

#include "project/inherited.h"

struct project_request {
    ck_strings operands; /* sources, or one project file, or none for ./cukiln.json */
    struct settings settings;
    const char *area;                  /* makes the sources one area, of this name; or NULL */
    bool link;                         /* makes them one linked area */
    ck_strings cubin_targets;          /* each is FILE=TARGET */
    ck_strings instantiate;            /* each is [AREA.]NAME=KERNEL */
    const struct inherited *inherited; /* or NULL */

    /* Each of these overrides the project file, unless it is NULL or 0. */
    const char *root;
    const char *name;
    const char *compiler;
    const char *embedding;
    const char *bindings;
    const char *compression;
    uint32_t min_driver;
};

bool project_load(struct ck_arena *arena, const struct project_request *request, struct project *project);

/* Fails unless a table may have this name. */
bool project_check_name(const char *name);

#endif
