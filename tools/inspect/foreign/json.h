/* Foreign code as JSON, and back. Manifests and `list --json` share these keys. */
#ifndef FOREIGN_JSON_H
#define FOREIGN_JSON_H

#include "inspect/foreign/model.h"
#include "report/json.h"

/* Format 2 added "header_sha256", "stored_sha256", "opaque_files" and each module's summary. */
enum {
    FOREIGN_MANIFEST_FORMAT = 2
};

/* Without its kernels. */
json_t *foreign_entry_to_json(const struct foreign_entry *entry);

/* A manifest leaves out the offsets, so that a change to the host code does not change it. */
json_t *foreign_to_json(foreign_files files, bool for_manifest);

/* Takes any JSON that has the key "foreign". The result points into it. */
bool foreign_from_json(struct ck_arena *arena, const json_t *json, foreign_files *files);

json_t *opaque_files_to_json(opaque_files files);
bool opaque_files_from_json(struct ck_arena *arena, const json_t *list, opaque_files *files);

/* Fails for what was read from a listing that has no hashes. */
bool foreign_need_hashes(foreign_files files, const char *path);

/* The words that JSON and the listing use: "cubin", and "zstd". */
const char *foreign_kind_word(const struct foreign_entry *entry);
const char *foreign_packing_word(const struct foreign_entry *entry);

#endif
