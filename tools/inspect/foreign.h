/* Finds device code that is not in a table, knowing nothing of the file's own format. */
#ifndef FOREIGN_H
#define FOREIGN_H

#include "inspect/contents.h"

enum foreign_kind {
    FOREIGN_FATBIN,
    FOREIGN_CUBIN,
    FOREIGN_PTX
};

struct foreign_code {
    enum foreign_kind kind;
    size_t offset;
    struct ck_bytes bytes; /* from `offset` on; they may run past the code's own end */
};

enum ptx_presence {
    PTX_ABSENT,
    PTX_PRESENT,
    PTX_UNKNOWN /* the thread's message says why */
};

typedef CK_LIST(struct foreign_code) foreign_list;

/* What lies outside the blobs, which are in the file's order. */
foreign_list scan_foreign(struct ck_arena *arena, cukiln_blob file, area_list blobs);

/* "fatbin", "cubin" or "PTX text" */
const char *foreign_kind_name(enum foreign_kind kind);

/* Looks inside cubins too, and unpacks a fatbin's compressed entries to do so. */
enum ptx_presence foreign_find_ptx(const struct foreign_code *code);

#endif
