/* What the tools ask of the operating system, beyond reading and writing files. */
#ifndef CK_SYSTEM_H
#define CK_SYSTEM_H

#include "base/arena.h"

/* ---- Files' status and times ---- */

enum ck_file_kind {
    CK_FILE_ABSENT,
    CK_FILE_REGULAR,
    CK_FILE_FOLDER,
    CK_FILE_LINK,
    CK_FILE_SPECIAL
};

/* It has no padding, so it may be hashed, stored and compared as bytes. Times are in nanoseconds. */
struct ck_file_status {
    enum ck_file_kind kind;
    uint32_t executable;
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    int64_t modified;
    int64_t changed; /* any write, rename or new link sets this, and no program can set it back */
};

/* The first follows a link, and the second does not. Both give zeros for a path that leads nowhere. */
struct ck_file_status ck_file_status(const char *path);
struct ck_file_status ck_link_status(const char *path);

/* "" if the path is not a link. */
const char *ck_link_target(struct ck_arena *arena, const char *path);

/* A time that is later than every change to a file so far, and no later than any to come. It waits for the
 * file systems' clock to tick, which takes a few milliseconds. */
int64_t ck_file_clock_tick(void);

bool ck_file_changed_since(struct ck_file_status status, int64_t time);

/* Whether the file is old enough that another change would be sure to give it another status. */
bool ck_file_is_settled(struct ck_file_status status);

#endif
