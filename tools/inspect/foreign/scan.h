/* Finds the modules in a file by their magic, so it needs to know nothing of the file's own format. */
#ifndef FOREIGN_SCAN_H
#define FOREIGN_SCAN_H

#include "inspect/foreign/model.h"

struct scan {
    struct ck_arena *arena;
    struct ck_bytes bytes; /* the whole file */
    struct foreign_file *file;
    ptx_marks *marks;
    size_t *pieces;            /* how many have been found in all files so far, which has a limit */
    struct ck_text *fragments; /* gets the hash of each string that has PTX which is in no module */
};

/* Adds what lies between two offsets, with the headers of its entries and no more. Empty fatbins are among
 * them. Fails past the limit. */
bool foreign_scan(const struct scan *scan, size_t from, size_t to);

/* Whether these bytes have PTX text among them, or a fatbin that may hold some. */
bool may_hide_ptx(struct ck_bytes bytes);

#endif
