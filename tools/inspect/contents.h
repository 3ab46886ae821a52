/* The tables in a file, whether a binary or a manifest. The file is untrusted, and is never run. */
#ifndef CONTENTS_H
#define CONTENTS_H

#include "pack/area.h"
#include "report/findings.h"

/* A file may hold any number of things to report, so each sort of report stops here. */
enum {
    MOST_REPORTED = 1000
};

typedef CK_LIST(struct ck_area) area_list;

struct contents {
    const char *path;
    cukiln_blob file;
    bool is_manifest;
    area_list blobs;                 /* in the file's order, with every copy */
    CK_LIST(struct ck_table) tables; /* identical copies count once; a table's areas are in order of name */
};

/* The area of each blob in any bytes. One that cannot be read is a finding. */
area_list scan_blobs(cukiln_blob file, struct findings *findings);

/* Fails if the file cannot be read, or is a broken manifest. A binary's faults are findings. */
bool contents_read(const char *path, struct findings *findings, struct contents *contents);

/* The same, but any fault is a failure, and so is having no table. */
bool contents_read_intact(struct ck_arena *arena, const char *path, struct contents *contents);

/* These fail for a file with no table, and for a manifest. */
bool contents_need_table(const struct contents *contents);
bool contents_need_bytes(const struct contents *contents, const char *verb);

/* By name, and NULL if absent. */
const struct ck_table *contents_find_table(const struct contents *contents, const char *name);
const struct ck_area *table_find_area(const struct ck_table *table, const char *name);

/* Where extract puts it: "AREA.compute_80.ptx", below a folder of its table's name if there are several. */
const char *artifact_file_name(struct ck_arena *arena, const struct contents *contents,
                               const struct ck_area *area, const struct ck_artifact *artifact);

#endif
