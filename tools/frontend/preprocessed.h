/* Reads the C preprocessor's output, whose line markers are: # LINE "PATH" FLAGS */
#ifndef PREPROCESSED_H
#define PREPROCESSED_H

#include "base/arena.h"
#include "table/sha256.h"

struct preprocessed {
    ck_strings headers;     /* in the order entered, with repeats */
    struct ck_digest code;  /* of all but blank lines and line numbers, so comments do not change it */
    bool depends_on_layout; /* the code may still see where its lines are */
};

struct preprocessed preprocessed_read(struct ck_arena *arena, struct ck_bytes text);

#endif
