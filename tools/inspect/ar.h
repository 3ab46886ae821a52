/* Reads the format of static libraries and debs, as GNU, BSD and Microsoft's tools write it. */
#ifndef INSPECT_AR_H
#define INSPECT_AR_H

#include "support/arena.h"

#define AR_START "!<arch>\n"

struct ar_reader {
    struct ck_bytes file;
    size_t read;
    struct ck_bytes long_names;
    const char *fault; /* why the rest cannot be read, or NULL */
};

/* Both parts lie in the file. */
struct ar_member {
    struct ck_span name;
    struct ck_bytes bytes;
};

/* For a file that starts with AR_START. */
struct ar_reader ar_open(struct ck_bytes file);

/* False at the end, or at a fault. The tables of symbols and of names are given too, so that no byte that a
 * member holds goes unseen. */
bool ar_next(struct ar_reader *reader, struct ar_member *member);

#endif
