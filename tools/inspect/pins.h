/* Writes what a manifest pins beside its tables, and holds a file to its manifests. */
#ifndef INSPECT_PINS_H
#define INSPECT_PINS_H

#include "inspect/contents.h"

/* Adds "foreign_format", "foreign" and "opaque_files" to a manifest. The contents were read with their
 * hashes. */
void pin_foreign_contents(const struct contents *contents, json_t *manifest);

/* The same for the code outside the tables of the one file at `path`, which the manifest calls `name`. Fails
 * if some of that code is damaged. */
bool pin_foreign_code(struct ck_arena *arena, const char *path, const char *name, json_t *manifest);

/* Adds "copies" to a table's JSON, if the contents have more than one. */
void pin_copies(const struct contents *contents, const struct ck_table *table, json_t *json);

/* The manifests that an audit was given. */
struct pins {
    size_t count;
    CK_LIST(struct contents) manifests; /* those that could be read */
    struct findings unreadable;
    bool has_foreign;
};

struct pins pins_read(struct ck_arena *arena, ck_strings paths);

/* Adds a finding for each difference. Foreign code counts only if `with_foreign`. */
void pins_check(const struct pins *pins, const struct contents *found, bool with_foreign,
                struct findings *findings, struct findings *notes);

#endif
