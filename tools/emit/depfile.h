/* The depfile and the stamp, which tell a build tool when to run cukiln again. */
#ifndef DEPFILE_H
#define DEPFILE_H

#include "emit/built.h"

struct depfile_request {
    const char *depfile; /* either may be NULL */
    const char *stamp;
    const char *output;
    int64_t started; /* by ck_file_clock; an input that has changed since leaves the rule out of date */
};

/* Fails on a name that the C compiler may give to its own depfile. Either path may be NULL. */
bool depfile_check_name(struct ck_arena *arena, const char *table, const char *depfile, const char *stamp);

bool depfile_write(struct ck_arena *arena, const struct built_table *built,
                   const struct depfile_request *request);

/* Adds a path as make, ninja and CMake all read it, or fails if they share no spelling. */
bool depfile_escape(struct ck_text *text, const char *path);

#endif
