/* What one run has seen of the source files, so that each is read once. The first sight of a path stands for
 * the whole run. Safe for many threads. */
#ifndef CK_FILES_H
#define CK_FILES_H

#include "base/sha256.h"
#include "support/system.h"

struct ck_files;

struct ck_seen_file {
    const char *path;
    struct ck_file_status status;
    struct ck_digest sha256; /* zeros unless it is a regular file that can be read */
    bool settled;            /* its status was already a sure sign of its contents when they were read */
};

/* Lives as long as the arena. Relative paths start at `root`. */
struct ck_files *ck_files_open(struct ck_arena *arena, const char *root);

/* `earlier` may be NULL, or what another run saw there, which saves reading a file that is untouched. */
const struct ck_seen_file *ck_files_look(struct ck_arena *arena, struct ck_files *files, const char *path,
                                         const struct ck_seen_file *earlier);

/* As ck_directives_of gives them, for a file from ck_files_look. */
const char *ck_files_directives(struct ck_arena *arena, struct ck_files *files,
                                const struct ck_seen_file *file);

enum ck_stability {
    CK_STABLE,
    CK_DOUBTFUL, /* a folder on the way has changed, which may be unrelated; or times are too coarse to tell
                  */
    CK_CHANGED
};

/* Whether the path has led to the file that this run saw, or to nothing, at every moment since `time`.
 * `stable_folder` starts as NULL, and saves work when one folder's files are asked about in turn. */
enum ck_stability ck_files_stability(struct ck_arena *arena, const struct ck_files *files,
                                     const struct ck_seen_file *file, int64_t time,
                                     const char **stable_folder);

#endif
