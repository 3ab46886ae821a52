/* Finds blobs and other device code in any bytes, knowing nothing of the file's own format. */
#ifndef SCAN_H
#define SCAN_H

#include "inspect/findings.h"
#include "table/reader.h"

/* A file may hold any number of things to report, so each sort of report stops here. */
enum {
    MOST_REPORTED = 1000
};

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

typedef CK_LIST(struct ck_blob) blob_list;
typedef CK_LIST(struct foreign_code) foreign_list;

/* In the file's order. A blob that cannot be read is a finding. */
blob_list scan_blobs(cukiln_blob file, struct findings *findings);

/* What lies outside those blobs. */
foreign_list scan_foreign(struct ck_arena *arena, cukiln_blob file, blob_list blobs);

/* "fatbin", "cubin" or "PTX text" */
const char *foreign_kind_name(enum foreign_kind kind);

/* Looks inside cubins too, and unpacks a fatbin's compressed entries to do so. */
enum ptx_presence foreign_find_ptx(const struct foreign_code *code);

/* What the reader leaves to an audit: that the packed bytes are as written, and that nothing hides among
 * them. */
bool blob_check_packing(const struct ck_blob *blob);

#endif
