/* The one reader of an area's blob. It reads in place, and trusts no byte until it has checked it. */
#ifndef CK_BLOB_H
#define CK_BLOB_H

#include "table/area.h"
#include "table/format1.h"
#include "table/source.h"

struct ck_blob {
    const uint8_t *bytes;
    size_t size;
    struct ck_source source; /* of the payloads */
    const char *table;
    const char *area;
    uint32_t position; /* among the table's areas */
    uint32_t area_count;
    struct ck_digest table_digest;
    struct ck_digest digest;
    uint32_t artifact_count;
    uint32_t kernel_count;
    uint32_t parameter_count;
    uint32_t strings_size;
    const uint8_t *artifacts;
    const uint8_t *kernels;
    const uint8_t *parameters;
    const char *strings;
    const uint8_t *directory;
};

/* Kernels are ordered by name. Records share a name where its symbol differs between tiers. */
struct ck_blob_kernel {
    const char *name;
    const char *symbol;
    const char *signature; /* "ns::tile<float, 64>(float*)", or "" for a kernel with C linkage */
    uint64_t tiers;
    const uint8_t *parameters;
    uint32_t parameter_count;
};

struct ck_parameter {
    uint16_t offset;
    uint16_t size;
};

struct ck_payload {
    uint64_t offset;
    uint32_t size;
    enum ck_packing packing;
    uint32_t prefix;
};

/* Whether a header with a right checksum starts here, of any format. */
bool ck_blob_starts_at(const uint8_t *bytes, size_t available);

/* Checks the header, the index and the directory, after which the accessors below cannot go out of bounds.
 * The payloads are checked as they are unpacked. _FORMAT or _DAMAGED. */
cukiln_status ck_blob_read(const uint8_t *bytes, size_t available, struct ck_blob *blob);

/* The same for a source that may change. All but the payloads is read into `*copy`, which the blob then
 * points into, and which the caller frees, even after a failure. Also _OUT_OF_MEMORY. */
cukiln_status ck_blob_copy(struct ck_source source, struct ck_blob *blob, uint8_t **copy);

struct ck_artifact ck_blob_artifact(const struct ck_blob *blob, uint32_t index);
struct ck_blob_kernel ck_blob_kernel(const struct ck_blob *blob, uint32_t index);
struct ck_payload ck_blob_payload(const struct ck_blob *blob, uint32_t index);

static inline struct ck_parameter ck_parameter_at(const uint8_t *parameters, size_t index)
{
    const uint8_t *record = parameters + index * CK_PARAMETER_SIZE;
    return (struct ck_parameter){ck_get16(record + CK_PARAMETER_OFFSET),
                                 ck_get16(record + CK_PARAMETER_BYTES)};
}

/* The handles that a generated header holds. */
cukiln_area ck_blob_area_handle(const struct ck_blob *blob);
cukiln_kernel ck_blob_kernel_handle(const struct ck_blob *blob, uint32_t index);

#endif
