/* A table, and the values by which a program names it and its parts. They depend on no format. */
#ifndef CK_TABLE_H
#define CK_TABLE_H

#include "table/area.h"

enum {
    CK_MAX_AREAS = 65535
};

struct ck_table {
    const char *name;
    struct ck_digest digest;
    CK_LIST(struct ck_area) areas;
    struct json_t *json; /* the manifest that it was read from, if any */
};

/* What `table->digest` must be, given areas that are in order of position. */
struct ck_digest ck_table_digest(const struct ck_table *table);

/* The handles that a generated header holds. */
cukiln_area ck_area_handle(const struct ck_area *area);
cukiln_kernel ck_kernel_handle(const struct ck_area *area, const struct ck_kernel *kernel);

cukiln_identity ck_identity(const struct ck_area *area, const struct ck_artifact *artifact);

#endif
