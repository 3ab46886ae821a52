/* Format 1: where each field of a blob lies. Only its reader and its writer include this file, and
 * docs/formats.md has the prose.
 *
 * A blob is a header, the index, the packing directory and the payloads, in that order. The index is four
 * counts, then the artifacts, kernels, parameters and strings. Numbers are little-endian and unaligned.
 */
#ifndef CK_FORMAT1_H
#define CK_FORMAT1_H

#include "base/endian.h"
#include "table/blob.h"

#define CK_MAGIC "\211CUKILN\n"

enum {
    CK_FORMAT_1 = 1,
    CK_MAGIC_SIZE = 8,
    CK_BLOB_ALIGNMENT = 8,
    CK_MAX_EXPANSION = 256 /* an area's shipped bytes over its blob's: bounds what a small file can cost */
};

/* Later formats keep the magic, the format, the length and the header's checksum where they are. */
enum ck_header_field {
    CK_HEADER_FORMAT = 8,
    CK_HEADER_INDEX_SIZE = 12,
    CK_HEADER_LENGTH = 16,
    CK_HEADER_POSITION = 24,
    CK_HEADER_AREA_COUNT = 28,
    CK_HEADER_TABLE_NAME = 32,
    CK_HEADER_TABLE_DIGEST = 96,
    CK_HEADER_AREA_DIGEST = 128,
    CK_HEADER_PACKING_CHECKSUM = 160,
    CK_HEADER_CHECKSUM = 192,
    CK_HEADER_SIZE = 200
};

enum ck_index_field {
    CK_INDEX_ARTIFACT_COUNT = 0,
    CK_INDEX_KERNEL_COUNT = 4,
    CK_INDEX_PARAMETER_COUNT = 8,
    CK_INDEX_STRINGS_SIZE = 12,
    CK_INDEX_RECORDS = 16
};

enum ck_artifact_field {
    CK_ARTIFACT_TIER = 0,
    CK_ARTIFACT_SUFFIX = 2,
    CK_ARTIFACT_SHIPPED = 3,
    CK_ARTIFACT_SM = 4,
    CK_ARTIFACT_MIN_DRIVER = 8,
    CK_ARTIFACT_BYTES = 12,
    CK_ARTIFACT_SHA256 = 16,
    CK_ARTIFACT_SIZE = 48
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

/* Whether these CK_HEADER_SIZE bytes have the magic and a right checksum, as a header of any format does. */
bool ck_header_valid(const uint8_t *header);

/* For ck_area_read, which has checked the header, and frees the area after a failure. */
cukiln_status ck_format1_read(const uint8_t *header, struct ck_source source, struct ck_area *area);

#endif
