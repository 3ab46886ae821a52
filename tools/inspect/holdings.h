/* The tables in a file, whether a binary or a manifest. The file is untrusted, and is never run. */
#ifndef HOLDINGS_H
#define HOLDINGS_H

#include "inspect/scan.h"
#include "manifest/manifest.h"

struct held_area {
    struct ck_area_index index;
    struct ck_digest digest;
    const struct ck_blob *blob; /* from a binary */
    json_t *json;               /* from a manifest, as is `usages` */
    ck_usages *usages;
};

struct held_table {
    const char *name;
    struct ck_digest digest;
    CK_LIST(struct held_area) areas;
    bool whole;
    json_t *json; /* from a manifest */
};

struct holdings {
    const char *path;
    cukiln_blob file;
    bool is_manifest;
    blob_list blobs;                   /* with every copy */
    CK_LIST(struct held_table) tables; /* identical copies count once */
};

/* Fails if the file cannot be read, or is a broken manifest. A binary's faults are findings, as is having no
 * table. */
bool holdings_read(const char *path, struct findings *findings, struct holdings *holdings);

/* For verbs that have no findings of their own: any fault is a failure. */
bool holdings_read_sound(struct ck_arena *arena, const char *path, struct holdings *holdings);

/* Fails for a manifest. */
bool holdings_need_bytes(const struct holdings *holdings, const char *verb);

const struct held_table *holdings_find(const struct holdings *holdings, const char *name);

/* By name, and NULL if absent. */
const struct held_area *table_find_area(const struct held_table *table, const char *name);

/* The verified bytes of a shipped artifact. */
bool held_unpack(struct ck_arena *arena, const struct ck_blob *blob, size_t index, struct ck_bytes *bytes);

/* Where extract puts it: "AREA.compute_80.ptx", below a folder of its table's name if there are several. */
const char *artifact_file_name(struct ck_arena *arena, const struct holdings *holdings,
                               const struct held_table *table, const struct held_area *area,
                               const struct ck_artifact *artifact);

/* compare.c: a finding for each difference in what the two hold. */
void compare_tables(struct findings *findings, const struct held_table *before, const struct held_table *now);

#endif
