#include "inspect/scan.h"

#include <elf.h>
#include <string.h>

/* NVIDIA's magic, version 1, and a header of 16 bytes whose other half is the size of what follows. */
#define FATBIN_START "\x50\xed\x55\xba\x01\x00\x10\x00"
#define PTX_TARGET "\n.target sm_"
#define ELF64_START ELFMAG "\2\1\1"

enum {
    FATBIN_HEADER_SIZE = 16,
    FATBIN_KIND_PTX = 1,
    MOST_REPORTED = 1000
};

static const uint8_t *find(const uint8_t *from, const uint8_t *end, const char *needle, size_t size)
{
    const uint8_t *found = memmem(from, (size_t)(end - from), needle, size);
    return found ? found : end;
}

/* A magic with a wrong checksum is usually a stray copy, such as the loader's own. It was a header if the
 * rest still has a header's shape. */
static bool looks_like_header(const uint8_t *at, size_t available)
{
    if (available < CK_HEADER_SIZE)
        return false;
    const uint64_t length = ck_get64(at + CK_HEADER_LENGTH);
    const int signs = (ck_get32(at + CK_HEADER_FORMAT) == CK_FORMAT) +
                      (length <= available && length > ck_get32(at + CK_HEADER_INDEX_SIZE) &&
                       length % CK_BLOB_ALIGNMENT == 0) +
                      (ck_get32(at + CK_HEADER_POSITION) < ck_get32(at + CK_HEADER_AREA_COUNT) &&
                       ck_get32(at + CK_HEADER_AREA_COUNT) <= CK_MAX_AREAS);
    return signs >= 2;
}

blob_list scan_blobs(cukiln_blob file, struct findings *findings)
{
    blob_list blobs = {0};
    const uint8_t *start = file.bytes;
    const uint8_t *end = start + file.size;
    size_t damaged = 0;
    for (const uint8_t *at = start; (at = find(at, end, CK_MAGIC, CK_MAGIC_SIZE)) != end;) {
        const size_t available = (size_t)(end - at);
        struct ck_blob blob = {0};
        if (ck_blob_starts_at(at, available) || looks_like_header(at, available)) {
            const cukiln_status status = ck_blob_read(at, available, &blob);
            if (status == CUKILN_OK)
                CK_PUSH(findings->arena, blobs) = blob;
            else if (damaged++ < MOST_REPORTED)
                finding(findings, status == CUKILN_ERROR_FORMAT ? "format" : "damaged", "at offset %zu, %s",
                        (size_t)(at - start), cukiln_error_message());
        }
        at +=
            blob.size ? blob.size : CK_MAGIC_SIZE; /* so no byte is hashed twice, whatever the file claims */
    }
    return blobs;
}

struct scanner {
    struct ck_arena *arena;
    const uint8_t *file;
    foreign_list found;
};

static void add_foreign(struct scanner *scanner, const char *kind, const uint8_t *at, bool holds_ptx)
{
    if (scanner->found.count < MOST_REPORTED)
        CK_PUSH(scanner->arena, scanner->found) =
            (struct foreign_code){kind, (size_t)(at - scanner->file), holds_ptx};
}

static void scan_bare(struct scanner *scanner, const uint8_t *start, const uint8_t *end)
{
    for (const uint8_t *at = start; (at = find(at, end, ELF64_START, sizeof ELF64_START - 1)) != end; at++)
        if ((size_t)(end - at) >= sizeof(Elf64_Ehdr) &&
            ck_get16(at + offsetof(Elf64_Ehdr, e_machine)) == EM_CUDA)
            add_foreign(scanner, "cubin", at, false);
    for (const uint8_t *at = start; (at = find(at, end, PTX_TARGET, sizeof PTX_TARGET - 1)) != end; at++)
        add_foreign(scanner, "PTX text", at, true);
}

/* Each entry starts with its kind, a version, the size of its header and the size of its payload. */
static bool fatbin_holds_ptx(const uint8_t *entries, uint64_t size)
{
    for (uint64_t at = 0; at + 16 <= size;) {
        if (ck_get16(entries + at) == FATBIN_KIND_PTX)
            return true;
        const uint64_t payload = ck_get64(entries + at + 8);
        at += payload > size || ck_get32(entries + at + 4) == 0 ? size : ck_get32(entries + at + 4) + payload;
    }
    return false;
}

static void scan_gap(struct scanner *scanner, const uint8_t *at, const uint8_t *end)
{
    while (at != end) {
        const uint8_t *fatbin = find(at, end, FATBIN_START, sizeof FATBIN_START - 1);
        scan_bare(scanner, at, fatbin);
        const size_t available = (size_t)(end - fatbin);
        if (available < FATBIN_HEADER_SIZE)
            return;
        const uint64_t size = ck_get64(fatbin + 8);
        const bool real = size > 0 && size <= available - FATBIN_HEADER_SIZE;
        if (real)
            add_foreign(scanner, "fatbin", fatbin, fatbin_holds_ptx(fatbin + FATBIN_HEADER_SIZE, size));
        at = fatbin + (real ? FATBIN_HEADER_SIZE + size : 1);
    }
}

foreign_list scan_foreign(struct ck_arena *arena, cukiln_blob file, blob_list blobs)
{
    struct scanner scanner = {arena, file.bytes, {0}};
    const uint8_t *at = scanner.file;
    CK_EACH (const struct ck_blob, blob, blobs) {
        scan_gap(&scanner, at, blob->bytes);
        at = blob->bytes + blob->size;
    }
    scan_gap(&scanner, at, scanner.file + file.size);
    return scanner.found;
}

static bool all_zero(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at == 0)
        at++;
    return at == end;
}

bool blob_check_packing(const struct ck_blob *blob)
{
    const uint8_t *end = blob->bytes + blob->size;
    const uint8_t *at = blob->directory + (size_t)blob->artifact_count * CK_PAYLOAD_SIZE;
    bool clean =
        all_zero((const uint8_t *)blob->table + strlen(blob->table), blob->bytes + CK_HEADER_TABLE_DIGEST);
    for (uint32_t i = 0; i < blob->artifact_count; i++) {
        const struct ck_payload payload = ck_blob_payload(blob, i);
        clean &= payload.packing == CK_PACKING_ZSTD_PREFIX || payload.prefix == 0;
        if (payload.packing == CK_PACKING_ABSENT) {
            clean &= payload.offset == 0 && payload.size == 0;
        } else {
            clean &= all_zero(at, blob->bytes + payload.offset);
            at = blob->bytes + payload.offset + payload.size;
        }
    }
    if (!clean || !all_zero(at, end))
        return ck_error("it has bytes hidden between its payloads, where only zeros belong");
    return ck_digest_equal(ck_sha256(blob->directory, (size_t)(end - blob->directory)),
                           ck_digest_at(blob->bytes + CK_HEADER_PACKING_CHECKSUM)) ||
           ck_error("its packed bytes do not match their checksum");
}
