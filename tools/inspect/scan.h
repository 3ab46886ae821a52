/* Finds blobs and other device code in any bytes, knowing nothing of the file's own format. */
#ifndef SCAN_H
#define SCAN_H

#include "inspect/findings.h"
#include "table/blob.h"

struct foreign_code {
    const char *kind; /* "fatbin", "cubin" or "PTX text" */
    size_t offset;
    bool holds_ptx;
};

typedef CK_LIST(struct ck_blob) blob_list;
typedef CK_LIST(struct foreign_code) foreign_list;

/* In the file's order. A blob that cannot be read is a finding. */
blob_list scan_blobs(cukiln_blob file, struct findings *findings);

/* What lies outside those blobs. */
foreign_list scan_foreign(struct ck_arena *arena, cukiln_blob file, blob_list blobs);

/* What the reader leaves to an audit: that the packed bytes are as written, and that nothing hides among
 * them. */
bool blob_check_packing(const struct ck_blob *blob);

#endif
