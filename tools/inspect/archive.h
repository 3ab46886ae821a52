/* Reads the members of a zip, tar, deb, static library or compressed file. */
#ifndef INSPECT_ARCHIVE_H
#define INSPECT_ARCHIVE_H

#include "support/arena.h"

enum archive_kind {
    ARCHIVE_KIND_NONE,
    ARCHIVE_KIND_STATIC_LIBRARY,
    ARCHIVE_KIND_PACKAGE,     /* or a compressed file */
    ARCHIVE_KIND_APPENDED_ZIP /* a program or a script, with a zip at its end */
};

enum archive_step {
    ARCHIVE_STEP_MEMBER,
    ARCHIVE_STEP_END,
    ARCHIVE_STEP_FAULT /* the thread's message says why */
};

struct archive_member {
    const char *name; /* as the archive has it */
    cukiln_blob bytes;
    uint64_t cost; /* how many bytes were unpacked for it, or would have been */
};

/* By its bytes, whatever its name. */
enum archive_kind archive_recognize(cukiln_blob blob);

/* For a file that is an archive. The reader lasts until the arena is freed. NULL on failure. */
struct archive_reader *archive_open(struct ck_arena *arena, cukiln_blob blob, const char *file_name);

/* Unpacks the next member, or gives it with no bytes if it costs more than `limit`. Its bytes last until the
 * arena is freed. So that no byte of a package goes unseen, two more members follow its own: "(headers)",
 * with all that lies between their data, and "(after the end)". */
enum archive_step archive_next(struct ck_arena *arena, struct archive_reader *reader, uint64_t limit,
                               struct archive_member *member);

#endif
