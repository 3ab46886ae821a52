/* Reads what the host's preprocessor prints when it is asked to tell its search path and each #include. */
#ifndef PREPROCESSED_H
#define PREPROCESSED_H

#include "cache/inputs.h"
#include "frontend/neutral_paths.h"

/* gcc and clang both take these. */
#define PREPROCESSOR_TRACE_FLAGS "-dI", "-Wp,-v"

struct preprocessed {
    struct ck_bytes text;   /* without the #include lines, so that it can be compiled */
    struct ck_digest code;  /* of all but blank lines and line numbers, so comments do not change it */
    bool depends_on_layout; /* the code may still see where its lines are */
};

/* Reads standard output, and adds the headers and lookups to `trace`, which has those of the command already.
 * `source` is the file that was named. */
struct preprocessed preprocessed_read(struct ck_arena *arena, struct ck_bytes text, const char *source,
                                      struct ck_trace *trace);

/* Gives each file with a private path its neutral name, in the line markers and where __FILE__ or
 * __BASE_FILE__ has put that path. */
void preprocessed_hide_paths(struct ck_arena *arena, struct preprocessed *text, const char *source,
                             struct neutral_paths *paths);

/* Adds the headers that were entered, but for those in `system_folders`. The text needs no trace flags. */
void preprocessed_add_user_headers(struct ck_arena *arena, const char *text, ck_strings system_folders,
                                   ck_strings *paths);

/* Reads the search path from standard error into `trace`, and returns the rest, which is the diagnostics. */
const char *preprocessed_read_log(struct ck_arena *arena, const char *log, struct ck_trace *trace);

#endif
