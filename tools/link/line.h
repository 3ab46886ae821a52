/* A linker's command line, which GNU ld, gold and lld all read alike. */
#ifndef LINK_LINE_H
#define LINK_LINE_H

#include "support/arena.h"

/* A file that the linker reads as an object, an archive, a library or a script. */
struct line_input {
    size_t word; /* that names it, by its path or with -l */
    const char *path;
};

struct link_line {
    ck_strings words; /* the linker, and then its arguments with those of response files in their place */
    bool has_response_file;
    bool is_relocatable; /* it makes an object, for a later link */
    const char *output;
    const char *map; /* these two may be NULL */
    const char *depfile;
    ck_strings folders; /* of -L */
    ck_strings wrapped; /* the symbols of --wrap */
    CK_LIST(struct line_input) inputs;
};

/* What a link gains. */
struct line_additions {
    ck_strings objects; /* these go before the first input that has a copy */
    ck_strings options; /* these go last, where no -Bstatic or --whole-archive of the user's is in force */
};

/* The words, with those of response files in their place. */
ck_strings line_expand(struct ck_arena *arena, ck_strings command);

struct link_line line_read(struct ck_arena *arena, ck_strings command);

/* Whether one of the folders of -L has this library. */
bool line_has_library(struct ck_arena *arena, const struct link_line *line, const char *name);

#endif
