/* Reads the foreign code of one file after another: finds it, tells its links, and decodes it. */
#ifndef FOREIGN_READER_H
#define FOREIGN_READER_H

#include "inspect/foreign/decode.h"
#include "inspect/walk.h"
#include "table/area.h"

typedef CK_LIST(struct ck_area) area_list;

struct foreign_options {
    bool is_wanted; /* the user asked for foreign code, so the file needs no table */
    enum foreign_depth depth;
    /* If set, it is given the bytes of each entry that was hashed, and the path that extract gives them. */
    void (*take)(void *context, const char *path, struct ck_bytes bytes);
    void *context;
    bool (*skips)(void *context, const char *path); /* a file in a folder that `take` wrote; may be NULL */
    void (*examines)(void *context, const struct member *member); /* each file but a manifest; may be NULL */
    bool seeks_ptx;  /* in every byte of a module, unpacked and as it is stored */
    bool summarizes; /* gives each module its summary; the depth must be FOREIGN_HASHES or more */
};

enum {
    FOREIGN_MOST_HELPERS = 3 /* each holds one unpacked entry */
};

struct foreign_reader {
    struct foreign_options options;
    struct decoder decoder;
    struct decoder helpers[FOREIGN_MOST_HELPERS]; /* for other threads, opened when first needed */
    size_t pieces;
    foreign_files files; /* those that have any foreign code */
    opaque_files opaque;
    ptx_marks marks;
};

struct foreign_reader foreign_reader_open(struct ck_arena *arena, struct foreign_options options);

/* Reads what lies outside the blobs, which are in the file's order. Fails only past a limit. */
bool foreign_read(struct foreign_reader *reader, const struct member *member, area_list blobs);

#endif
