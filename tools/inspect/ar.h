/* Reads the format of static libraries and debs, as GNU, BSD and Microsoft's tools write it. */
#ifndef INSPECT_AR_H
#define INSPECT_AR_H

#include "support/arena.h"

#define AR_START "!<arch>\n"
#define AR_THIN_START "!<thin>\n"

enum {
    AR_HEADER_SIZE = 60
};

struct ar_reader {
    struct ck_bytes file;
    size_t read;
    struct ck_bytes long_names;
    const char *fault; /* why the rest cannot be read, or NULL */
};

/* All its parts lie in the file. A thin archive holds the bytes of its tables alone. */
struct ar_member {
    struct ck_span name;
    struct ck_bytes bytes;
    const char *header;
};

/* For a file that starts with AR_START or AR_THIN_START. */
struct ar_reader ar_open(struct ck_bytes file);

/* False at the end, or at a fault. The tables of symbols and of names are given too, so that no byte that a
 * member holds goes unseen. */
bool ar_next(struct ar_reader *reader, struct ar_member *member);

/* Whether it is GNU's table of symbols or of names. */
bool ar_is_table(const struct ar_member *member);

#endif
