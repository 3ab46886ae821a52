/* Finds the headers whose presence a source tests with __has_include. No compiler reports these, so they are
 * read from the text, and where the text leaves any doubt the answer is that they are not known. */
#ifndef CK_DIRECTIVES_H
#define CK_DIRECTIVES_H

#include "syntax/source.h"

/* A header's name, as a compiler searched for it. */
struct ck_lookup {
    const char *name;
    const char *beside; /* the folder that is searched first for "name"; NULL for <name> */
};

typedef CK_LIST(struct ck_lookup) ck_lookups;

struct ck_directives {
    const char *folder; /* of the file that they are in */
    const char *text;   /* from ck_directives_of */
};

typedef CK_LIST(struct ck_directives) ck_directive_list;

/* What ck_source_directives gives, or a test for an unknown header if the source cannot be read for sure. */
const char *ck_directives_of(struct ck_arena *arena, struct ck_bytes source);

/* Adds every name that these files might test for. False if there may be others. */
bool ck_tested_headers(struct ck_arena *arena, ck_directive_list files, ck_lookups *lookups);

#endif
