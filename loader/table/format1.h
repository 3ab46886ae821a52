/* Format 1: a header, the index as its contents, the packing directory and the payloads, in that order. The
 * index is four counts, then the artifacts, kernels, parameters and strings. docs/formats.md has the prose.
 */
#ifndef CK_FORMAT1_H
#define CK_FORMAT1_H

#include "table/header.h"

enum ck_index_field {
    CK_INDEX_ARTIFACT_COUNT = 0,
    CK_INDEX_KERNEL_COUNT = 4,
    CK_INDEX_PARAMETER_COUNT = 8,
    CK_INDEX_STRINGS_SIZE = 12,
    CK_INDEX_RECORDS = 16
};

enum ck_kernel_field {
    CK_KERNEL_TIERS = 0,
    CK_KERNEL_STRINGS = 8,
    CK_KERNEL_FIRST_PARAMETER = 12,
    CK_KERNEL_PARAMETER_COUNT = 16,
    CK_KERNEL_SIZE = 20
};

enum ck_parameter_field {
    CK_PARAMETER_OFFSET = 0,
    CK_PARAMETER_BYTES = 2,
    CK_PARAMETER_SIZE = 4
};

enum ck_payload_field {
    CK_PAYLOAD_OFFSET = 0,
    CK_PAYLOAD_BYTES = 8,
    CK_PAYLOAD_PACKING = 12,
    CK_PAYLOAD_PREFIX = 14,
    CK_PAYLOAD_SIZE = 16
};

enum ck_packing {
    CK_PACKING_ABSENT = 0,
    CK_PACKING_STORED = 1,
    CK_PACKING_ZSTD = 2,
    CK_PACKING_ZSTD_PREFIX = 3
};

/* Reads all that follows the header, the kernels too. Returns what is wrong, or NULL. */
const char *ck_format1_read(struct ck_area *area);

#endif
