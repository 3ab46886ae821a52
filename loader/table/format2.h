/* Formats 2 and 3: a header, the outline as its contents, the directory, the packed index and the artifacts'
 * parts, in that order. The outline has what selection needs, and the hash of the index, which has the
 * kernels and the variables. Both are runs of records. docs/formats.md has the prose. */
#ifndef CK_FORMAT2_H
#define CK_FORMAT2_H

#include "table/header.h"

/* A record is its tag, its size and its bytes. Tags ascend, and an empty record is left out. */
enum ck_outline_tag {
    CK_OUTLINE_NAME = 0,
    CK_OUTLINE_ARTIFACTS = 1,
    CK_OUTLINE_INDEX = 2,
    CK_OUTLINE_JIT_OPTIONS = 3,
    CK_OUTLINE_FATBIN_HEADERS = 4 /* from format 3 on */
};

enum ck_index_tag {
    CK_INDEX_NAMES = 0,
    CK_INDEX_TYPES = 1,
    CK_INDEX_KERNELS = 2,
    CK_INDEX_VARIABLES = 3,
    CK_INDEX_CLUSTER_GRIDS = 4 /* from format 3 on */
};

enum {
    CK_FORMAT_2_TAGS = 4,
    CK_KNOWN_TAGS = 5,
    CK_FIRST_OPTIONAL_TAG = 64, /* a reader skips an unknown record from this tag on, and refuses any other */

    /* A byte of the index counts this many times towards CK_MAX_EXPANSION, for the lists that it becomes. */
    CK_INDEX_COST = 8,
    CK_SMALLEST_KERNEL = 14, /* the fewest bytes of the index that each takes */
    CK_SMALLEST_PARAMETER = 3,
    CK_SMALLEST_VARIABLE = 8
};

/* These return what is wrong, or NULL. The first reads the outline and the directory, and the second unpacks
 * the index. */
const char *ck_format2_read(struct ck_area *area);
const char *ck_format2_read_index(struct ck_area *area);

#endif
