/* Where each field of an area's blob lies, for the reader and the writer. docs/formats.md has the prose.
 *
 * A blob is a header, the index, the packing directory and the payloads, in that order. The index is four
 * counts, then the artifacts, kernels, parameters and strings. Numbers are little-endian and unaligned.
 */
#ifndef CK_FORMAT_H
#define CK_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define CK_MAGIC "\211CUKILN\n"

enum {
    CK_FORMAT = 1,
    CK_MAGIC_SIZE = 8,
    CK_BLOB_ALIGNMENT = 8
};

enum ck_limit {
    CK_MAX_NAME = 63, /* of a table or an area */
    CK_MAX_AREAS = 65535,
    CK_MAX_TIERS = 64,
    CK_MAX_ARTIFACTS = 4096,
    CK_MAX_KERNELS = 1000000,
    CK_MAX_ARTIFACT_SIZE = 1 << 30,
    CK_MAX_PREFIX_DEPTH = 4,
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

enum ck_packing {
    CK_PACKING_ABSENT = 0,
    CK_PACKING_STORED = 1,
    CK_PACKING_ZSTD = 2,
    CK_PACKING_ZSTD_PREFIX = 3
};

static inline uint16_t ck_get16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t ck_get32(const uint8_t *at)
{
    return ck_get16(at) | (uint32_t)ck_get16(at + 2) << 16;
}

static inline uint64_t ck_get64(const uint8_t *at)
{
    return ck_get32(at) | (uint64_t)ck_get32(at + 4) << 32;
}

#endif
