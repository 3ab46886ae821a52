/* Visits each file in what the user named: one file, a folder, or an archive, with the archives inside them.
 * All of it is untrusted. */
#ifndef WALK_H
#define WALK_H

#include "report/findings.h"

/* A file on disk may unpack to this much, counting all its archives and compressed entries together. */
enum {
    ALLOWANCE_BASE = 64 << 20,
    ALLOWANCE_RATIO = 200
};

struct member {
    /* Below the folder or the outermost archive, or else the file's own name. It is unique, is UTF-8, has no
     * control characters, and as a path leads only downward. It lasts as long as the findings' arena. */
    const char *name;
    cukiln_blob bytes;
    bool is_whole_input; /* the user named this file itself */
    uint64_t *allowance; /* how many more bytes may be unpacked from the file on disk that holds it */
    bool keep;           /* set by the visitor, if the bytes must last as long as the name */
};

struct walk {
    struct findings *findings; /* "unreadable" for each file that could not be read to its end */
    bool opens_static_libraries;
    bool (*skips)(void *context, const char *path); /* asked of each file in a folder; may be NULL */
    bool (*visit)(void *context, struct member *member);
    void *context;
    ck_strings *links_out; /* gets the name of each link that leads out of the folder; may be NULL */
};

/* Fails if `path` cannot be read, if an archive is past the limits, or if the visitor fails. */
bool walk_files(const struct walk *walk, const char *path);

/* Takes `size` from the allowance, or fails with a message that gives the limit. */
bool allowance_spend(uint64_t *allowance, uint64_t size);

#endif
