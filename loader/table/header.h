/* What the blobs of all formats have in common: the header, and the record of an artifact. Only the readers
 * and the writer include this file, and docs/formats.md has the prose. Numbers are little-endian and
 * unaligned. */
#ifndef CK_HEADER_H
#define CK_HEADER_H

#include "base/endian.h"
#include "table/blob.h"

#define CK_MAGIC "\211CUKILN\n"

enum {
    CK_FORMAT_1 = 1,
    CK_FORMAT_2 = 2,
    CK_FORMAT_3 = 3,
    CK_MAGIC_SIZE = 8,
    CK_BLOB_ALIGNMENT = 8,
    CK_MAX_EXPANSION = 256, /* what an area unpacks to, over its blob: bounds what a small file can cost */
    CK_MAX_WORK = 8 * CK_MAX_EXPANSION /* likewise for ck_unpacking_work, in an area that has a partner */
};

/* Later formats keep the magic, the format, the length and the header's checksum where they are. The
 * contents follow the header, and are what the area's digest is the hash of. */
enum ck_header_field {
    CK_HEADER_FORMAT = 8,
    CK_HEADER_CONTENTS_SIZE = 12,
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

/* The values of an artifact's field CK_ARTIFACT_SHIPPED. */
enum ck_shipping {
    CK_WITHHELD = 0,
    CK_SHIPPED = 1,
    CK_WITHHELD_FOR_DEVICE_RUNTIME = 2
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

/* Each step of a reader returns what is wrong with the blob, or NULL. These two answers are not damage. */
extern const char ck_fault_no_memory[];
extern const char ck_fault_later_format[];

/* Whether these CK_HEADER_SIZE bytes have the magic and a right checksum, as a header of any format does. */
bool ck_header_valid(const uint8_t *header);

/* Makes the area's blob, with a copy of the contents that cannot change once it is checked. */
const char *ck_read_header(const uint8_t *header, struct ck_source source, struct ck_area *area);

/* Makes the area's artifacts and tiers, and an empty payload for each artifact. `other_cost` is what else the
 * blob unpacks to. */
const char *ck_read_artifacts(struct ck_area *area, const uint8_t *records, size_t count,
                              uint64_t other_cost);

/* Checks that every chain of prefixes ends within the limit, and passes only through artifacts that ship. */
const char *ck_check_prefixes(const struct ck_area *area);

#endif
