/* The tables and the foreign code in a binary, a folder, an archive or a manifest. It is untrusted, and is
 * never run. */
#ifndef CONTENTS_H
#define CONTENTS_H

#include "inspect/foreign/reader.h"
#include "pack/area.h"
#include "report/findings.h"

struct contents {
    const char *path;
    bool is_manifest;
    bool is_one_file;                /* and so no folder or archive */
    const char *no_code;             /* why a file of this kind holds no device code, or NULL */
    area_list blobs;                 /* in the file's order, with every copy */
    CK_LIST(struct ck_table) tables; /* identical copies count once; a table's areas are in order of name */
    foreign_files foreign;           /* in order of name */
    opaque_files opaque_files;
    bool has_foreign; /* whether each of those two lists is known: a manifest may have left it out */
    bool has_opaque_files;
    ptx_marks ptx_marks;
    ck_strings links_out;       /* of the folder, which are not followed */
    struct findings unreadable; /* the files inside that could not be read to their ends */
};

/* The area of each blob in any bytes. One that cannot be read is a finding. */
area_list scan_blobs(cukiln_blob file, struct findings *findings);

/* Fails if the file cannot be read, or is a broken manifest. A binary's faults are findings. */
bool contents_read(const char *path, struct findings *findings, struct contents *contents);

/* The same, and reads a binary's foreign code as the options say. */
bool contents_read_with(const char *path, struct foreign_options options, struct findings *findings,
                        struct contents *contents);

/* The same, but a table's fault is a failure. Unless foreign code is wanted, so is an unreadable file, and so
 * is having no table. */
bool contents_read_intact(struct ck_arena *arena, const char *path, struct foreign_options options,
                          struct contents *contents);

/* Adds a finding for each unreadable file, and for each piece of foreign code that cannot be decoded. */
void contents_report_faults(const struct contents *contents, struct findings *findings);

/* For a verb that vouches for the whole folder: adds a finding for each link that leads out of it. */
void contents_report_links(const struct contents *contents, struct findings *findings);

/* For any other verb. */
void contents_warn_of_links(const struct contents *contents);

/* How many times the table is there, whole. */
size_t contents_count_copies(const struct contents *contents, const struct ck_table *table);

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
